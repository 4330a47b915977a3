// @ts-expect-error The attribute is page-url.
export const misspelt = <counterfoil-verify pageUrl="https://verify.example.com" />;
// @ts-expect-error The URL is a string.
export const number = <counterfoil-verify page-url={7} />;
// @ts-expect-error A result has no address until the server redeems it.
export const trusting = <counterfoil-verify oncounterfoil-verified={(event) => event.detail.email} />;
// @ts-expect-error A proof elsewhere has no result.
export const hopeful = <counterfoil-verify oncounterfoil-elsewhere={(event) => event.detail.result} />;
