// The inbox: marks that are saved without leaving the page, long entries folded, the keys, and the way back to a card.

const threads = [...document.querySelectorAll(".thread")];
const [tally, help, useKeys] = ["tally", "keys", "use-keys"].map((id) => document.getElementById(id));
const FOLDED_FROM = 420;
let saving = Promise.resolve();

const isUnread = (thread) => thread.classList.contains("unread");
const counted = (number, one, many) => `${Number(number).toLocaleString("en")} ${Number(number) === 1 ? one : many}`;

function show(thread, unread) {
  if (isUnread(thread) === unread) return;
  const hadFocus = thread.querySelector("[data-mark]").contains(document.activeElement);
  thread.classList.toggle("unread", unread);
  thread.querySelector("[name=read]").hidden = !unread;
  thread.querySelector("[name=unread]").hidden = unread;
  if (hadFocus) thread.querySelector("[data-mark] button:not([hidden])").focus();

  const [counts, sign] = [tally.dataset, unread ? 1 : -1];
  counts.changes = Number(counts.changes) + sign * thread.dataset.changes;
  counts.watches = Number(counts.watches) + sign;
  const changes = counted(counts.changes, "unread change", "unread changes");
  tally.textContent = Number(counts.watches) ? `${changes} in ${counted(counts.watches, "watch", "watches")}` : "Nothing unread";
  const tags = JSON.parse(thread.dataset.tags);
  for (const count of document.querySelectorAll("[data-tag] span")) {
    if (tags.includes(count.parentElement.dataset.tag)) count.textContent = Number(count.textContent) + sign * thread.dataset.changes || "";
  }

  const [all, own] = [document.getElementById("all-read"), thread.querySelector("[name=read]").value];
  if (unread && all && !all.value.split(" ").includes(own)) all.value += ` ${own}`;
}

// The page changes at once. The requests go one after another, so the last press is what is stored.
function mark(thread, unread) {
  const form = thread?.querySelector("[data-mark]");
  if (!form || isUnread(thread) === unread) return;
  const name = unread ? "unread" : "read";
  const body = new URLSearchParams({ csrf: form.elements.csrf.value, in_place: "yes", [name]: form.elements[name].value });
  show(thread, unread);
  saving = saving.then(async () => {
    const reply = await fetch(form.action, { method: "POST", body, keepalive: true }).catch(() => null);
    const isSaved = reply?.status === 204;
    document.getElementById("unsaved").hidden = isSaved;
    if (!isSaved) show(thread, !unread);
  });
}

for (const thread of threads) {
  thread.querySelector("[data-mark]")?.addEventListener("click", (event) => {
    event.preventDefault();
    const button = event.target.closest("button");
    if (button && event.detail < 2) mark(thread, button.name === "unread"); // a double click would undo itself
  });
}

for (const told of document.querySelectorAll(".thread .told")) {
  if (told.scrollHeight < FOLDED_FROM) continue;
  const button = Object.assign(document.createElement("button"), { className: "slight unfold", textContent: "Show all of it" });
  const unfold = () => {
    told.classList.remove("folded");
    button.remove();
  };
  told.classList.add("folded");
  told.after(button);
  told.addEventListener("focusin", unfold);
  button.addEventListener("click", () => {
    unfold();
    told.closest(".thread").focus({ preventScroll: true });
  });
}

const current = () => document.activeElement.closest(".thread");

function move(step) {
  const inSight = threads.find((thread) => thread.getBoundingClientRect().bottom > 100);
  const next = current() ? threads[threads.indexOf(current()) + step] : inSight;
  const older = document.querySelector("[rel=next]");
  if (!next) return step > 0 && older?.focus();
  next.focus({ preventScroll: true });
  next.scrollIntoView({ block: next.offsetHeight < innerHeight ? "nearest" : "start" });
}

// A card that was marked read may be on another page by the time one returns. The next that is here takes its place.
const query = new URLSearchParams(location.search);
const placeKey = `inbox-place ${["tagged", "watch", "show", "after"].map((name) => query.get(name))}`;
addEventListener("pagehide", () => {
  const onward = current() ? threads.slice(threads.indexOf(current())) : [];
  sessionStorage.setItem(placeKey, JSON.stringify(onward.map((thread) => thread.id)));
});
addEventListener("pageshow", ({ persisted }) => {
  const isReturn = persisted || performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  const named = decodeURIComponent(location.hash.slice(1));
  const onward = JSON.parse(sessionStorage.getItem(placeKey)) ?? [];
  const ids = isReturn || onward[0] === named ? onward : [named];
  const card = ids.map((id) => threads.find((thread) => thread.id === id)).find(Boolean);
  card?.focus({ preventScroll: true });
  card?.scrollIntoView({ block: "nearest" });
});

function openPage() {
  const link = current()?.querySelector("[data-page]");
  if (!link) return;
  mark(current(), false);
  open(link.href, "_blank", "noreferrer");
}

const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  o: openPage,
  w: () => current()?.querySelector("h2 a").click(),
  m: () => current() && mark(current(), !isUnread(current())),
  e: () => {
    mark(current(), false);
    move(1);
  },
  A: () => saving.then(() => document.getElementById("all-read")?.click()),
  "?": () => help.showModal(),
};

addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, textarea, select") || event.isComposing;
  if (isTyping || help.open || !useKeys.checked || event.ctrlKey || event.metaKey || event.altKey) return;
  const letter = event.shiftKey ? event.key.toUpperCase() : event.key.toLowerCase(); // whatever Caps Lock says
  const action = event.key === "Enter" && event.target === current() ? openPage : KEYS[letter];
  if (!action || (event.repeat && !"jk".includes(letter))) return;
  event.preventDefault();
  action();
});

const showKeys = document.getElementById("show-keys");
showKeys.hidden = false;
showKeys.addEventListener("click", () => help.showModal());
useKeys.checked = localStorage.getItem("inbox-keys") !== "off";
useKeys.addEventListener("change", () => localStorage.setItem("inbox-keys", useKeys.checked ? "on" : "off"));
