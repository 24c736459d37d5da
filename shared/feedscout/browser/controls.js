// The fields, buttons and links of one frame in the order shown, open shadow roots included, and what is known of each.
(selector) => {
  const MOST = 3000;
  const CONTROLS = "input, select, textarea, button, a, [role=button]";
  const parentOf = (element) => element.assignedSlot ?? element.parentElement ?? element.getRootNode().host;
  const childrenOf = (element) => {
    if (element.shadowRoot) return element.shadowRoot.childNodes;
    const assigned = element.localName === "slot" ? element.assignedNodes() : [];
    return assigned.length ? assigned : element.childNodes;
  };
  const textOf = (node) => (node.nodeType === Node.TEXT_NODE ? node.data : node.localName === "style" ? "" : [...childrenOf(node)].map(textOf).join(""));
  const around = (element, test) => (element && !test(element) ? around(parentOf(element), test) : element);
  const isSelected = (element) => {
    try {
      return element.matches(selector);
    } catch {
      return false;
    }
  };
  const said = (element, ...names) => names.map((name) => element?.getAttribute(name) ?? "").join(" ");

  const elements = [];
  const visit = (element) => {
    if (element.matches(CONTROLS) && elements.length < MOST) elements.push(element);
    for (const child of childrenOf(element)) if (child.nodeType === Node.ELEMENT_NODE) visit(child);
  };
  if (document.body) visit(document.body);

  const forms = [undefined];
  const facts = elements.map((element) => {
    const form = element.form ?? around(element, (each) => each.localName === "form") ?? undefined;
    if (!forms.includes(form)) forms.push(form);
    const box = element.getBoundingClientRect();
    const isField = element.matches("input, select, textarea");
    const host = element.getRootNode().host;
    const labels = isField ? [...(element.labels ?? [])].map(textOf).join(" ") : textOf(element);
    const target = said(element, "formaction").trim() || said(form, "action").trim();
    return {
      kind: element.localName === "a" ? "link" : (element.type ?? "button"),
      names: [element, host].flatMap((each) => [each?.getAttribute("name"), each?.id]).filter(Boolean),
      autocomplete: said(element, "autocomplete"),
      label: `${labels} ${said(element, "aria-label", "placeholder")} ${/submit|button/.test(element.type) ? element.value : ""}`
        .replace(/\s+/g, " ").trim().slice(0, 100),
      form: forms.indexOf(form),
      form_words: said(form, "id", "class", "action"),
      action: target && URL.canParse(target, document.baseURI) ? new URL(target, document.baseURI).href : "",
      // A field that nobody sees or tabs to is a honeypot for robots, or a decoy for autofill.
      is_shown:
        element.checkVisibility({ visibilityProperty: true }) && box.width > 1 && box.height > 1 && box.right + scrollX > 0 &&
        box.bottom + scrollY > 0 && !(isField && element.tabIndex < 0),
      is_locked: isField && (element.disabled || Boolean(element.readOnly && element.value)),
      is_selected: Boolean(selector && around(element, isSelected)),
      holds_one_character: element.maxLength === 1,
    };
  });
  return { elements, facts };
}
