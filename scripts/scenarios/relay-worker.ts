/** A Worker that makes the call on Skerry's binding that a request describes. */
import type { Command, SkerryBinding } from "../../src/client/index.ts";

/** A replacer would take longer than the call itself, so there is one only for a reply that holds a bigint. */
function toJson(answer: unknown): string {
  try {
    return JSON.stringify(answer);
  } catch {
    return JSON.stringify(answer, (_, value) =>
      typeof value === "bigint" ? { integer: String(value) } : value,
    );
  }
}

export default {
  async fetch(request: Request, { SKERRY }: { SKERRY: SkerryBinding }): Promise<Response> {
    const token = request.headers.get("authorization") ?? "";
    const options = { idempotencyKey: request.headers.get("idempotency-key") ?? undefined };
    const body = await request.json();
    const { pathname } = new URL(request.url);
    const answer =
      pathname === "/"
        ? await SKERRY.command(token, body as Command, options)
        : await SKERRY[pathname === "/pipeline" ? "pipeline" : "transaction"](
            token,
            body as Command[],
            options,
          );
    return new Response(toJson(answer));
  },
};
