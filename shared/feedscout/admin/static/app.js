// What every page gains from scripts. Each page works without them.

for (const button of document.querySelectorAll("[data-copy]")) {
  const field = document.getElementById(button.dataset.copy);
  button.hidden = false;
  field.addEventListener("focus", () => field.select());
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(field.value);
      button.textContent = "Copied";
    } catch {
      field.focus(); // there is no clipboard over plain HTTP, so the text is left selected
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
}

for (const field of document.querySelectorAll("[data-own-zone] [name=timezone]")) {
  field.value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;
}

// A notice is about what was just done, so a reload or a bookmark must not repeat it.
const address = new URL(location);
if (address.searchParams.has("done")) {
  for (const name of ["done", "n"]) address.searchParams.delete(name);
  history.replaceState(history.state, "", address);
}

// The second click of a double click may land on the button that has taken the first one's place.
addEventListener("click", (event) => event.detail > 1 && event.target.closest("form[method=post] button:not([type=button])") && event.preventDefault());

let isSubmitting = false;
addEventListener("submit", (event) => {
  if (event.defaultPrevented) return;
  if (event.target.method === "post" && isSubmitting) return event.preventDefault();
  isSubmitting = event.target.method === "post";
  setTimeout(() => (isSubmitting = false), 10_000); // the user may have stopped it
  document.body.classList.toggle("busy", "slow" in event.target.dataset);
});
addEventListener("pageshow", () => {
  isSubmitting = false;
  document.body.classList.remove("busy");
});

// The reply's marked regions replace ours, so a typed password or a chosen file stays where it is.
// Submissions go one after another, since each may change the form that the next one sends.
for (const form of document.querySelectorAll("[data-in-place]")) {
  let queue = Promise.resolve();
  let isLeaving = false;
  const waiting = [];
  const submit = (button, action, data) => {
    if (waiting.includes(button) && !button.hidden) return;
    waiting.push(button);
    document.body.classList.add("busy");
    queue = queue
      // A button that has been replaced meanwhile named a row that may have moved.
      .then(async () => (isLeaving ||= button.isConnected && (await send(form, action, data ?? new FormData(form)))))
      .catch(() => complain("The server could not be reached. Try again."))
      .finally(() => (waiting.shift(), document.body.classList.toggle("busy", waiting.length > 0)));
  };
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submit(event.submitter, event.submitter.value);
  });
  form.addEventListener("restore", ({ detail: data }) => submit(form, "restore", data));
  addEventListener("pageshow", () => (isLeaving = false));
}

async function send(form, action, data) {
  data.set("action", action);
  const body = form.enctype === "multipart/form-data" ? data : new URLSearchParams(data);
  const post = () => fetch(form.getAttribute("action"), { method: "POST", body });
  let reply = await post();
  if (reply.status === 403 && (await renewCsrf(form, body))) reply = await post();
  if (reply.redirected && new URL(reply.url).pathname === new URL(form.dataset.inPlace, location).pathname) {
    complain("You have been signed out. Sign in in another tab, then try again here.");
    return false;
  }
  if (reply.redirected) {
    form.dispatchEvent(new CustomEvent("saved"));
    location.assign(reply.url);
    return true;
  }
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (!page.querySelector("[data-swap]")) {
    complain(page.querySelector("[role=alert]")?.textContent ?? `The server answered ${reply.status}.`);
    return false;
  }
  for (const region of document.querySelectorAll("[data-swap]")) {
    if (region.dataset.swap === "unless-typing" && ["refresh", "preview", "save", "overwrite"].includes(action)) continue;
    const fresh = page.getElementById(region.id);
    for (const name of Object.keys(region.dataset)) delete region.dataset[name];
    Object.assign(region.dataset, fresh.dataset);
    region.replaceChildren(...fresh.childNodes);
  }
  form.dispatchEvent(new CustomEvent("swapped", { detail: action }));
  return false;
}

// After a new sign-in, this page's value is the old session's. Another user's session must not take the form over.
async function renewCsrf(form, body) {
  const page = new DOMParser().parseFromString(await (await fetch(form.getAttribute("action"))).text(), "text/html");
  const csrf = page.querySelector("[name=csrf]")?.value;
  if (!csrf || csrf === body.get("csrf") || page.body.dataset.user !== document.body.dataset.user) return false;
  document.querySelectorAll("[name=csrf]").forEach((field) => (field.value = csrf));
  body.set("csrf", csrf);
  return true;
}

function complain(message) {
  const region = document.querySelector("[data-swap][role=alert]") ?? document.querySelector("[data-swap]");
  region.querySelectorAll(":scope > .note").forEach((note) => note.remove());
  region.append(Object.assign(document.createElement("p"), { className: "note bad", textContent: message }));
}
