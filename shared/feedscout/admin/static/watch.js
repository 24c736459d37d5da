// While a file is being looked for, asks whether that has ended, and then loads the page again where it stands.

const progress = document.querySelector("[data-progress]");
if (progress) {
  progress.querySelector("[data-by-hand]").hidden = true;
  progress.querySelector("[data-by-itself]").hidden = false;
  for (let wait = 400; ; wait = Math.min(wait * 1.5, 10_000)) {
    await new Promise((resume) => setTimeout(resume, wait));
    const reply = await fetch(progress.dataset.progress).catch(() => null);
    if (!reply || reply.status >= 500) continue;
    const answer = await reply.json().catch(() => ({})); // a page comes instead once signed out, or if the watch is gone
    if (!answer.is_checking && !document.activeElement.matches("input:not([readonly]), select")) break;
  }
  location.reload();
}
