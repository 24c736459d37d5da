// Narrows the list of all tags while one types.

const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();

for (const field of document.querySelectorAll("[data-finds-tags]")) {
  const chips = [...field.nextElementSibling.children];
  field.hidden = false;
  field.addEventListener("input", () => {
    for (const chip of chips) chip.hidden = !plain(chip.firstElementChild.textContent).includes(plain(field.value));
  });
  field.addEventListener("keydown", (event) => event.key === "Enter" && chips.find((chip) => !chip.hidden)?.click());
}
