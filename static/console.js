// @ts-check
// What script adds to the console: the reader's time zone and copy buttons.

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const cookie = `counterfoil_zone=${zone}`;
if (!document.cookie.split("; ").includes(cookie)) {
  document.cookie = `${cookie}; path=/admin; max-age=31536000; samesite=lax`;
  // Only a page that a GET made is marked, and only if the cookie took can a reload change it.
  if (document.body.dataset.zone && document.body.dataset.zone !== zone && document.cookie.includes(cookie)) location.reload();
}

for (const button of document.querySelectorAll("button[data-copy]")) {
  const source = document.getElementById(button.getAttribute("data-copy") ?? "");
  if (!(source instanceof HTMLTextAreaElement) || !navigator.clipboard) continue;
  button.removeAttribute("hidden");
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(source.value);
    button.textContent = "Copied";
  });
}
