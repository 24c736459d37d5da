// What one frame shows now, open shadow roots included.
() => {
  const BUSY = '[aria-busy=true], [role=progressbar]:not([aria-valuenow]), [class*=skeleton i], [class*=spinner i]';
  const MAIN = "main, [role=main], #root, #app, #__next, #__nuxt, app-root";
  const PICTURES = "canvas, img, svg, video, iframe";
  const isShown = (element) => element.checkVisibility({ visibilityProperty: true, opacityProperty: true });
  const roots = [document];
  for (const root of roots) {
    for (const element of root.querySelectorAll("*")) if (element.shadowRoot) roots.push(element.shadowRoot);
  }
  const shown = (selector) => roots.flatMap((root) => [...root.querySelectorAll(selector)]).filter(isShown);
  const textOf = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    if (node.nodeType !== Node.ELEMENT_NODE) return "";
    return node.checkVisibility() || getComputedStyle(node).display === "contents" ? (node.innerText ?? "") : "";
  };
  const shadows = roots.slice(1).filter((root) => !root.host.closest("[data-feedscout-consent]"));
  const parts = [document.body, ...shadows.flatMap((root) => [...root.childNodes])].filter(Boolean);
  const isEmpty = (part) =>
    !part.innerText.trim() && !part.querySelector(`${PICTURES}, input`) && !shadows.some((root) => part.contains(root.host));
  return {
    text: parts.map(textOf).join("\n"),
    spinners: shown(BUSY).filter((each) => each.getBoundingClientRect().height > 0).length + shown(MAIN).filter(isEmpty).length,
    hasPictures: shown(PICTURES).some((each) => each.getBoundingClientRect().width >= 100),
    hasTimers: Boolean(window[Symbol.for("feedscout.hasTimers")]?.()),
    isParsed: document.readyState !== "loading",
  };
}
