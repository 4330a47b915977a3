const form = /** @type {HTMLElement} */ (document.querySelector("counterfoil-verify"));
const { purpose } = form.dataset;

// The event proves nothing by itself. Take its result to the server, as the mail's link does.
form.addEventListener("counterfoil-verified", (event) => {
  const { result, state } = /** @type {CustomEvent} */ (event).detail;
  location.replace(`/${purpose}/password?${new URLSearchParams({ result, state })}`);
});

form.addEventListener("counterfoil-correct", () => location.assign(`/${purpose}`));
