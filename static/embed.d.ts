// Types for <counterfoil-verify>, the element that embed.js defines. Save this file among your TypeScript sources.

/** "invalid-url": page-url is not a waiting page's URL. "unavailable": the server did not answer, or refused this origin. */
export type CounterfoilErrorReason = "invalid-url" | "unavailable";

/** The element's events. All of them bubble. */
export interface CounterfoilEventMap {
  /** The code was typed in the frame. Send `result` to your server, which redeems it. `state` is "" if you gave none. */
  "counterfoil-verified": CustomEvent<{ result: string; state: string }>;
  /** The proof happened in another browser or tab. There is no result. */
  "counterfoil-elsewhere": CustomEvent<null>;
  /** The verification cannot go on. */
  "counterfoil-ended": CustomEvent<null>;
  /** The person says that the address is wrong. */
  "counterfoil-correct": CustomEvent<null>;
  /** The frame could not be loaded. The verification itself may still be open. */
  "counterfoil-error": CustomEvent<{ reason: CounterfoilErrorReason }>;
}

/** The element's own props in JSX. React 19 adds a listener for each prop such as `oncounterfoil-verified`. */
export type CounterfoilVerifyProps = { "page-url"?: string } & {
  [Name in keyof CounterfoilEventMap as `on${Name}`]?: (event: CounterfoilEventMap[Name]) => void;
};

declare global {
  interface HTMLElementTagNameMap {
    "counterfoil-verify": HTMLElement;
  }
  interface GlobalEventHandlersEventMap extends CounterfoilEventMap {}
}

declare module "react" {
  namespace JSX {
    interface IntrinsicElements {
      // @ts-ignore: these names are React's, and are missing in a project without it.
      "counterfoil-verify": DetailedHTMLProps<HTMLAttributes<HTMLElement>, HTMLElement> & CounterfoilVerifyProps;
    }
  }
}
