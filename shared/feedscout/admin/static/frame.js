// Tells the server the browser's time zone, and adds the buttons that only a script can work.

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const signOut = document.querySelector(".masthead form");
const zoneField = document.querySelector("#time-zone [name=timezone]");

// The page is not loaded again for this, since it may hold a new token or a preview.
if (zone && signOut?.dataset.tellZone) {
  const body = new URLSearchParams({ csrf: signOut.elements.csrf.value, timezone: zone, detected: "yes" });
  navigator.sendBeacon(signOut.dataset.tellZone, body);
  if (zoneField) zoneField.value ||= zone;
}

if (zone && zoneField && zoneField.value !== zone) {
  const button = document.querySelector("[data-browser-zone]");
  button.textContent = `Use this browser's: ${zone}`;
  button.hidden = false;
  button.addEventListener("click", () => {
    zoneField.value = zone;
    zoneField.form.requestSubmit();
  });
}

// If the next page comes between the halves of a double click, the second would land on another row's button.
for (const button of document.querySelectorAll("[data-first-click]")) {
  button.addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
}

for (const button of document.querySelectorAll("[data-back]")) {
  button.hidden = history.length < 2;
  button.addEventListener("click", () => history.back());
}
