// One frame as HTML, the way it is shown: shadow roots and slots flattened, `frames` put in place, consent dialogs left out.
// A frame other than the page gives only its body's content, with whole addresses.
({ frames, isPage, withBoxes }) => {
  const VOID = /^(?:area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)$/;
  const RAW = /^(?:script|style)$/;
  const ADDRESS = /^(?:href|src|action)$/;
  const inner = new Map(frames);
  const out = [];
  const escaped = (text) => text.replace(/[&<>"]/g, (sign) => `&${{ "&": "amp", "<": "lt", ">": "gt", '"': "quot" }[sign]};`);

  const childrenOf = (element) => {
    if (element.shadowRoot) return element.shadowRoot.childNodes;
    const assigned = element.localName === "slot" ? element.assignedNodes() : [];
    return assigned.length ? assigned : element.childNodes;
  };
  const rawText = (element) => {
    // Libraries that write styles from scripts leave the element itself empty.
    const rules = element.localName === "style" && !element.textContent.trim() ? (element.sheet?.cssRules ?? []) : null;
    const text = rules ? [...rules].map((rule) => rule.cssText).join("\n") : element.textContent;
    return text.replace(/<(?=\/(?:script|style)|!--)/gi, element.localName === "style" ? "\\3c " : "\\u003c");
  };
  const attributesOf = (element, isShown) => {
    const found = new Map([...element.attributes].map(({ name, value }) => [name, value]));
    for (const [name, value] of found) {
      if (!isPage && ADDRESS.test(name) && URL.canParse(value, document.baseURI)) found.set(name, new URL(value, document.baseURI).href);
    }
    if (element.matches("input[type=password]")) found.delete("value");
    found.delete("data-feedscout-box");
    // No style sheet is read later, so what one hides is marked here.
    if (isShown && element.textContent.trim() && !RAW.test(element.localName) && getComputedStyle(element).display === "none") {
      if (!element.matches("head, title, template, option, dialog, datalist, svg *") && !found.has("hidden")) found.set("hidden", "");
    }
    const box = withBoxes && isShown ? element.getBoundingClientRect() : null;
    if (box?.width && box.height) {
      found.set("data-feedscout-box", [box.x + scrollX, box.y + scrollY, box.width, box.height].map(Math.round).join(" "));
    }
    return found;
  };
  const write = (node, isShown) => {
    if (node.nodeType === Node.TEXT_NODE) return void out.push(escaped(node.data));
    if (node.nodeType !== Node.ELEMENT_NODE || node.hasAttribute("data-feedscout-consent")) return;
    const tag = node.localName;
    const isForeign = !isPage || node.getRootNode() !== document;
    if (tag === "noscript" || (isForeign && /^(?:style|link|base)$/.test(tag))) return;
    if (node.matches("meta[charset], meta[http-equiv]") || node.matches("next-route-announcer")) return;
    const attributes = attributesOf(node, isShown);
    const isFrame = inner.has(node);
    const name = isFrame || tag === "frameset" ? "div" : tag;
    if (tag !== "slot") {
      const written = [...attributes].filter(([key]) => /^[^\s"'<>/=]+$/.test(key) && !(isFrame && /^src/.test(key)));
      out.push(`<${name}${written.map(([key, value]) => ` ${key}="${escaped(value)}"`).join("")}>`);
    }
    if (isFrame) out.push(inner.get(node));
    else if (RAW.test(tag)) out.push(rawText(node));
    else if (tag !== "iframe") for (const child of childrenOf(node)) write(child, isShown && !attributes.has("hidden") && tag !== "head");
    if (tag !== "slot" && !VOID.test(name)) out.push(`</${name}>`);
  };

  if (isPage) write(document.documentElement, true);
  else for (const child of document.body?.childNodes ?? []) write(child, true);
  return (isPage ? "<!doctype html>\n" : "") + out.join("");
}
