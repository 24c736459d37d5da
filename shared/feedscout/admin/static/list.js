// The list of watches: keeps the ticks in step and counts them, and the key that leads to the search.

const form = document.getElementById("watches");
if (form) {
  const rows = [...form.querySelectorAll("[name=id]")];
  const [page, matches] = ["page", "matches"].map((name) => form.querySelector(`[data-all=${name}]`));
  const links = document.getElementById("tick-links");
  if (links.querySelector(":checked")) matches.checked = true;
  links.remove();
  document.getElementById("tick-boxes").hidden = false;

  const count = () => {
    const ticked = rows.filter((box) => box.checked).length;
    page.checked = ticked === rows.length;
    page.indeterminate = ticked > 0 && !page.checked;
    if (matches && !page.checked) matches.checked = false;
    const total = matches?.checked ? matches.value.split(" ").length : ticked;
    document.getElementById("ticked").textContent = `${total.toLocaleString("en")} ticked`;
  };
  form.addEventListener("change", ({ target }) => {
    if (target.dataset.all) rows.forEach((box) => (box.checked = target.checked));
    count();
  });
  addEventListener("pageshow", count);

  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.target.type !== "checkbox") return;
    event.preventDefault();
    event.target.click();
  });
}

addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input:not([type=checkbox]), textarea");
  if (event.key === "/" && !isTyping && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    document.querySelector("[name=q]").focus();
  }
});
