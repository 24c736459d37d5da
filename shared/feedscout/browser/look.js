// What one frame shows now, open shadow roots included.
() => {
  const BUSY = "[aria-busy=true], [role=progressbar]:not([aria-valuenow]), [class*=skeleton i], [class*=spinner i]";
  const MAIN = "main, [role=main], #root, #app, #__next, #__nuxt, app-root";
  const PICTURE = /^(?:canvas|img|svg|video|iframe)$/;
  const text = [];
  let contents = 0;
  let spinners = 0;
  let emptyParts = 0;
  let hasPictures = false;

  const childrenOf = (element) => {
    if (element.shadowRoot) return element.shadowRoot.childNodes;
    const assigned = element.localName === "slot" ? element.assignedNodes() : [];
    return assigned.length ? assigned : element.childNodes;
  };
  const visit = (element) => {
    const { display, visibility, opacity } = getComputedStyle(element);
    if (display !== "contents" && !element.checkVisibility()) return;
    const [isShown, before, gap] = [visibility === "visible", contents, /^(?:inline|contents)/.test(display) ? " " : "\n"];
    const isPicture = PICTURE.test(element.localName);
    hasPictures ||= isPicture && element.getBoundingClientRect().width >= 100;
    if (element.localName === "iframe" && element.loading === "lazy") element.loading = "eager";
    contents += isPicture || element.localName === "input";
    text.push(gap);
    for (const child of childrenOf(element)) {
      if (child.nodeType === Node.ELEMENT_NODE) visit(child);
      if (child.nodeType === Node.TEXT_NODE && isShown && element.localName !== "iframe") {
        text.push(child.data.replace(/\s+/g, " "));
        contents += /\S/.test(child.data);
      }
    }
    text.push(gap);
    const isBusy = isShown && opacity !== "0" && element.matches(BUSY) && element.getBoundingClientRect().height > 0;
    spinners += isBusy;
    emptyParts += contents === before && element.matches(MAIN);
  };

  if (document.body) visit(document.body);
  return {
    text: text.join(""),
    spinners,
    emptyParts,
    hasPictures,
    hasTimers: Boolean(window[Symbol.for("feedscout.hasTimers")]?.()),
    isParsed: document.readyState !== "loading",
  };
}
