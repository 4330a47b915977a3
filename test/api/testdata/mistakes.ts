// The compiler fails on a marked line that it has no error for.
import createClient from "openapi-fetch";
import type { components, paths } from "./api.js";

const api = createClient<paths>();
const params = { header: { "Idempotency-Key": "k" } };
const confirm = "/v1/email-verifications/confirm";

api.POST("/v1/email-verifications", { params, body: { user_id: 1, email: "a@example.com" } });
// @ts-expect-error: a create needs a key
api.POST("/v1/email-verifications", { body: { user_id: 1, email: "a@example.com" } });
// @ts-expect-error: so does a resend
api.POST("/v1/email-verifications/{id}/resend", { params: { path: { id: "1" } } });

api.POST(confirm, { body: { token: "t" } });
api.POST(confirm, { body: { verification_id: "1", code: "123456" } });
// @ts-expect-error: a confirm needs a token or a code
api.POST(confirm, { body: {} });
// @ts-expect-error: a code needs its verification
api.POST(confirm, { body: { code: "123456" } });

api.GET("/v1/email-verifications");
// @ts-expect-error: there is no such status
api.GET("/v1/email-verifications", { params: { query: { status: "done" } } });

export function addressOf(event: components["schemas"]["WebhookEvent"]): string {
  if (event.type === "user.erased") {
    // @ts-expect-error: this event has no address
    return event.data.email;
  }
  return event.data.email;
}
