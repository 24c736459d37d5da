// The list of watches: ticking all, and the key that leads to the search.

for (const all of document.querySelectorAll("[data-all]")) {
  all.hidden = false;
  all.addEventListener("change", () => all.form.querySelectorAll("[name=id]").forEach((box) => (box.checked = all.checked)));
}

addEventListener("keydown", (event) => {
  const search = document.querySelector("[type=search]");
  if (event.key === "/" && search && !event.target.matches("input:not([type=checkbox]), textarea")) {
    event.preventDefault();
    search.focus();
  }
});
