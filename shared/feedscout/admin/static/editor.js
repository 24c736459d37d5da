// The editor: a preview that follows the settings, and choosing a part of the watched page.
// The page's frame takes no events and runs nothing. Pointer and keys are read here, on the stage around it.

const get = (id) => document.getElementById(id);
const form = get("editor");
const stage = get("stage");
const frame = stage.querySelector("iframe");
const refresh = () => form.requestSubmit(get("refresh"));
let chosen = null;

form.querySelectorAll("[data-needs-script]").forEach((part) => (part.hidden = false));
form.addEventListener("change", (event) => event.target.closest("[data-live]") && refresh());
form.addEventListener("click", ({ target }) => {
  if (!target.dataset.trigger) return;
  form.elements.triggers.value = target.dataset.trigger;
  refresh();
});
form.addEventListener("swapped", ({ detail: action }) => {
  show();
  showErrors(action === "save");
  if (action !== "preview" || history.state || form.elements.url.value !== form.elements.url.defaultValue) keepDraft();
  if ("needsLogin" in get("result").dataset) get("login").open = true;
  if (action === "add") get("filters").lastElementChild.querySelector(".field > *, .check > input, button").focus();
  if (/^(up|drop|unpick)-/.test(action)) form.elements.new_filter.focus();
  if (action === "keep" || action === "ignore") {
    form.elements.render.value = get("result").dataset.render; // a pick on a rendered page asks for a browser
    choose(null);
    stage.focus({ preventScroll: true });
  }
});

// What is typed and picked stays with this entry of the browser's history, so it outlasts a reload or Back.
const isKept = (field) => field.name && field.type !== "password" && !["csrf", "pick", "action"].includes(field.name);
let draftTimer;

function keepDraft() {
  clearTimeout(draftTimer);
  const names = new Set([...form.elements].filter(isKept).map((field) => field.name));
  const fields = [...new FormData(form)].filter(([name]) => names.has(name));
  history.replaceState({ draft: new URLSearchParams(fields).toString() }, "");
}

function restoreDraft(draft) {
  for (const field of [...form.elements].filter((field) => isKept(field) && !field.closest("[data-swap]"))) {
    if (field.matches("[type=checkbox], [type=radio]")) field.checked = draft.getAll(field.name).includes(field.value);
    else field.value = draft.get(field.name) ?? "";
  }
  for (const field of form.querySelectorAll("[type=password], [name=csrf]")) draft.set(field.name, field.value);
  if (draft.get("login")) get("login").open = true;
  form.dispatchEvent(new CustomEvent("restore", { detail: draft }));
}

form.addEventListener("input", () => {
  clearTimeout(draftTimer);
  draftTimer = setTimeout(keepDraft, 200); // browsers limit how often the history may be written
});
form.addEventListener("change", keepDraft);
form.addEventListener("saved", () => (clearTimeout(draftTimer), history.replaceState(null, "")));

function showErrors(shouldLead) {
  form.querySelectorAll("[aria-invalid]").forEach((field) => field.removeAttribute("aria-invalid"));
  const controls = [...get("errors").querySelectorAll("[data-control]")].flatMap((error) => {
    const control = [...form.elements].find((field) => field.name && field.name === error.dataset.control && field.type !== "hidden");
    control?.setAttribute("aria-invalid", "true");
    return control ?? [];
  });
  if (!shouldLead || !controls.length) return;
  for (let part = controls[0]; (part = part.parentElement.closest("details")); ) part.open = true;
  controls[0].focus();
  controls[0].scrollIntoView({ block: "center" });
}

function show() {
  const { page, marks } = get("result").dataset;
  const source = page + (get("plain").checked ? "?plain=1" : "");
  get("picker").hidden = !page;
  if (!page) return;
  if (frame.dataset.source !== source) {
    choose(null);
    frame.dataset.source = source;
    frame.contentWindow.location.replace(source);
    return;
  }
  const inner = frame.contentDocument;
  inner.querySelectorAll("[data-mark]").forEach((part) => delete part.dataset.mark);
  for (const [kind, numbers] of Object.entries(JSON.parse(marks))) {
    for (const number of numbers) inner.querySelector(`[data-n="${number}"]`)?.setAttribute("data-mark", kind);
  }
}

function fit() {
  const top = stage.scrollTop;
  frame.style.height = frame.style.width = "";
  const root = frame.contentDocument.documentElement;
  frame.style.width = `${root.scrollWidth}px`;
  frame.style.height = `${root.scrollHeight}px`;
  stage.scrollTop = top;
  surround(get("chosen"), chosen);
}

function surround(box, part) {
  box.hidden = !part;
  const place = part?.getBoundingClientRect();
  for (const side of part ? ["left", "top", "width", "height"] : []) box.style[side] = `${place[side]}px`;
}

function choose(part) {
  chosen = part;
  form.elements.pick.value = part?.dataset.n ?? "";
  get("picker").querySelectorAll("button").forEach((button) => (button.disabled = !part));
  get("picked").textContent = part?.innerText.trim().slice(0, 80) ?? "";
  surround(get("chosen"), part);
}

const isPart = (part) => part?.dataset.n && !part.matches("html, body");
const partsIn = (part) => [...part.children].filter((each) => isPart(each) && each.offsetHeight > 1 && each.innerText?.trim());

function partAt({ clientX, clientY }) {
  const { left, top } = frame.getBoundingClientRect();
  const part = frame.contentDocument.elementFromPoint(clientX - left, clientY - top);
  return isPart(part) ? part : null;
}

function wider() {
  let part = chosen;
  while (isPart(part.parentElement) && part.innerText === chosen.innerText) part = part.parentElement;
  return part;
}

function beside(step) {
  for (let part = chosen; isPart(part); part = part.parentElement) {
    const parts = partsIn(part.parentElement);
    if (parts[parts.indexOf(part) + step]) return parts[parts.indexOf(part) + step];
  }
}

const moves = { ArrowDown: () => beside(1), ArrowUp: () => beside(-1), ArrowRight: () => partsIn(chosen)[0], ArrowLeft: wider };

stage.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && chosen) {
    event.preventDefault();
    get("picker").querySelector("button").focus();
  } else if (event.key in moves) {
    event.preventDefault();
    choose((chosen ? moves[event.key]() : partsIn(frame.contentDocument.body)[0]) ?? chosen);
    get("chosen").scrollIntoView({ block: "nearest" });
  }
});
stage.addEventListener("pointermove", (event) => surround(get("hovered"), partAt(event)));
stage.addEventListener("pointerleave", () => surround(get("hovered"), null));
stage.addEventListener("click", (event) => choose(partAt(event)));
get("wider").addEventListener("click", () => choose(wider()));
get("plain").addEventListener("change", show);
frame.addEventListener("load", () => (fit(), show()));
addEventListener("resize", fit);

if ("new" in form.dataset && !form.elements.timezone.value) {
  form.elements.timezone.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
}
if (history.state?.draft) restoreDraft(new URLSearchParams(history.state.draft));
else if ("previewAtOnce" in form.dataset) form.requestSubmit(form.querySelector("[value=preview]"));
show();
showErrors(false);
