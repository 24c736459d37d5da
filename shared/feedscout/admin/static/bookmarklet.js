// Writes the bookmarklet. Only the browser knows for sure at which address it reaches this app.

const link = document.querySelector("[data-bookmarklet]");
const code = `void open(${JSON.stringify(`${link.href}?url=`)}+encodeURIComponent(location.href),"_blank","noopener")`;
link.href = document.getElementById("bookmarklet-code").value = `javascript:${code.replaceAll("%", "%25")}`;
link.addEventListener("click", (event) => event.preventDefault());
