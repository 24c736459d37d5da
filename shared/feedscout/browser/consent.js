// Gets dialogs about cookies out of the way, and returns whether it pressed a button.
// It declines where that is offered, and hides the dialog. With `mayAccept` it agrees to one that it could not decline.
(mayAccept) => {
  const MARK = "data-feedscout-consent";
  const NAMED = /cookie|consent|gdpr|onetrust|didomi|usercentrics|(^|[\s_-])cmp|sp_message|truste|iubenda|osano|klaro/i;
  const TOPIC = /cookie|consent|einwillig|tracking|sütik|ciasteczk|kakor|eväste|куки|クッキー/i;
  const DECLINE = new RegExp(
    "^(?:(?:i |alle |tout )?(?:reject|decline|deny|refuse|ablehnen|refuser|rechazar|rifiuta|weigeren|rejeitar|odrzuć|avvisa|elutasít\\S*)" +
      "(?: (?:all|alle|todo|todas|tutto|tutti|optional|additional|non-essential))*(?: cookies)?" +
      "|(?:accept |allow |use )?(?:only |nur |strictly )*(?:necessary|essential|required|notwendige|essenzielle)(?: cookies)?(?: only| akzeptieren)?" +
      "|continue without accepting|continuer sans accepter)$", "i");
  const ACCEPT = new RegExp(
    "^(?:yes,? )?(?:i |j['’]|alle |tout )?(?:accept\\S*|agree|allow|ok|okay|got it|understand|akzeptieren|zustimmen|einverstanden|aceptar" +
      "|accetta|aceitar|akkoord|akceptuj\\S*|godkänn|elfogad\\S*)(?: \\S+){0,3}$", "i");
  const BUTTONS = "button, [role=button], input[type=button], input[type=submit], a";
  const LONGEST = 5000;
  if (document.readyState === "loading") return false;

  const partsOf = (element) => (element.shadowRoot ? [element, element.shadowRoot] : [element]);
  const textOf = (element) => partsOf(element).map((part) => part.textContent).join(" ");
  const buttonsOf = (element) => partsOf(element).flatMap((part) => [...part.querySelectorAll(BUTTONS)]);
  const labelled = (dialog, words) =>
    buttonsOf(dialog).find((each) => words.test((each.textContent || each.value || "").trim().replace(/\s+/g, " ").replace(/[.!]$/, "")));
  const nameOf = (element) => `${element.getAttribute("id")} ${element.getAttribute("class")}`;
  const floats = (element) => /fixed|sticky/.test(getComputedStyle(element).position);
  const isDialog = (element) => {
    if (element.matches("html, body, main") || element.querySelector("main, [role=main], article")) return false;
    const isNamed = NAMED.test(nameOf(element));
    const isAbove = floats(element) || element.matches("dialog[open], [role=dialog], [role=alertdialog]");
    if (!(isAbove || (isNamed && element.shadowRoot)) || !element.checkVisibility()) return false;
    const text = element.innerText ?? "";
    if (text.length > LONGEST) return false;
    if (isNamed && !text.trim()) return true; // a backdrop, or a vendor's frame
    return (isNamed || TOPIC.test(textOf(element))) && Boolean(labelled(element, ACCEPT) || labelled(element, DECLINE));
  };
  const isBackdrop = (element) => {
    if (!floats(element) || element.children.length || element.textContent.trim() || !element.matches("div")) return false;
    const box = element.getBoundingClientRect();
    return box.width >= innerWidth * 0.9 && box.height >= innerHeight * 0.9;
  };
  const hide = (element) => {
    if (!element.hasAttribute(MARK)) element.setAttribute(MARK, "open");
    element.style.setProperty("display", "none", "important");
    if (element.matches("dialog")) element.close();
  };

  const candidates = [...document.querySelectorAll(
    "body > *, body > * > *, body > * > * > *, dialog, [role=dialog], [role=alertdialog], " +
      ":is([id*=cookie i], [class*=cookie i], [id*=consent i], [class*=consent i])")].slice(0, 2000);
  const dialogs = candidates.filter(isDialog);
  let hasPressed = false;
  const press = (dialog, words) => {
    const button = dialog.getAttribute(MARK) !== "answered" && labelled(dialog, words);
    if (!button) return;
    dialog.setAttribute(MARK, "answered");
    button.click();
    hasPressed = true;
  };
  for (const dialog of dialogs) {
    if (!hasPressed) press(dialog, DECLINE);
    hide(dialog);
  }
  if (dialogs.length) {
    candidates.filter(isBackdrop).forEach(hide);
    // A modal dialog marks the page behind it as hidden, and stops it from scrolling.
    for (const part of document.querySelectorAll("body > [aria-hidden=true], body > [inert], main[aria-hidden=true], main[inert]")) {
      if (part.checkVisibility() && part.innerText?.trim()) for (const name of ["aria-hidden", "inert"]) part.removeAttribute(name);
    }
    for (const part of [document.documentElement, document.body]) {
      if (getComputedStyle(part).overflowY === "hidden") part.style.setProperty("overflow", "visible", "important");
    }
  }
  if (mayAccept && !hasPressed) for (const dialog of document.querySelectorAll(`[${MARK}=open]`)) press(dialog, ACCEPT);
  return hasPressed;
}
