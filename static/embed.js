// @ts-check
// <counterfoil-verify page-url="…"> shows a verification's waiting page. Its types are in embed.d.ts.
if (!customElements.get("counterfoil-verify")) {
  const WAITING_PAGE = /^(https?:\/\/[^@?#]+)\/verifications\/([\da-f-]{36})$/i;
  const EVENTS = ["verified", "elsewhere", "ended", "correct"];

  /**
   * @template {keyof HTMLElementTagNameMap} T
   * @param {T} tag
   * @param {Partial<HTMLElementTagNameMap[T]>} [properties]
   */
  const create = (tag, properties) => Object.assign(document.createElement(tag), properties);

  class CounterfoilVerify extends HTMLElement {
    static observedAttributes = ["page-url"];
    #root = this.attachShadow({ mode: "open" });
    #stop = () => {};

    connectedCallback() {
      this.#restart();
    }

    disconnectedCallback() {
      this.#restart();
    }

    /** @type {(name: string, before: string, now: string) => void} */
    attributeChangedCallback(_, before, now) {
      if (now !== before) this.#restart();
    }

    #restart() {
      this.#stop();
      this.#root.replaceChildren();
      const url = this.getAttribute("page-url");
      if (!this.isConnected || url === null) return;
      // The delay lets the page add its listeners first.
      const timer = setTimeout(() => this.#load(url.trim()));
      this.#stop = () => clearTimeout(timer);
    }

    /** @param {string} url */
    #load(url) {
      const [, base, id] = WAITING_PAGE.exec(url) ?? [];
      const link = create("a", { href: url, target: "_blank", textContent: "Open it in a new tab" });
      if (!base || !link.host) return this.#fail("invalid-url", "Reload the page, or start again.");

      const src = `${base}/embed/${id}/${location.protocol.slice(0, -1)}/${location.host}`;
      const frame = create("iframe", { src, title: "Email verification" });
      // A content policy allows styles that are set as properties.
      Object.assign(frame.style, { display: "block", width: "100%", height: 0, border: 0, visibility: "hidden", color: "CanvasText" });
      this.#root.append(create("progress", { ariaLabel: "Loading" }), frame);

      // A browser does not say why a frame failed, so silence counts as failure.
      const retry = create("button", { textContent: "Try again", onclick: () => this.#restart() });
      const giveUp = () => this.#fail("unavailable", retry, " ", link);
      let deadline = setTimeout(giveUp, 15000);
      let isReady = false;
      frame.onload = () => {
        clearTimeout(deadline);
        if (!isReady) deadline = setTimeout(giveUp, 2000);
      };

      /** @param {object} message */
      const tell = (message) => frame.contentWindow?.postMessage(message, link.origin);
      // CanvasText is light in a dark colour scheme. No event reports a change of scheme.
      const tellScheme = () => isReady && tell({ isDark: parseInt(getComputedStyle(frame).color.slice(4)) > 127 });
      const schemeTimer = setInterval(tellScheme, 250);

      /** @param {MessageEvent} message */
      const listen = ({ source, origin, data }) => {
        if (source !== frame.contentWindow || origin !== link.origin) return;
        if (EVENTS.includes(data.event)) return this.#fire(data.event, data.detail);
        clearTimeout(deadline);
        isReady = true;
        if (!data.height) return tellScheme();
        frame.title = data.title;
        frame.style.height = `${data.height}px`;
        if (!frame.style.visibility) return;
        frame.style.visibility = "";
        frame.previousSibling?.remove();
        if (data.hasField && document.activeElement?.matches("body, button")) {
          frame.focus({ preventScroll: true });
          tell({ focus: true });
        }
      };
      addEventListener("message", listen);
      this.#stop = () => {
        removeEventListener("message", listen);
        clearTimeout(deadline);
        clearInterval(schemeTimer);
      };
    }

    /**
     * @param {import("./embed.js").CounterfoilErrorReason} reason
     * @param {(Node | string)[]} nextSteps
     */
    #fail(reason, ...nextSteps) {
      this.#stop();
      const message = create("p", { role: "alert", lang: "en", dir: "ltr" });
      message.append("The verification form could not be loaded. ", ...nextSteps);
      const slot = create("slot", { name: "error" });
      slot.append(message);
      this.#root.replaceChildren(slot);
      this.#fire("error", { reason });
    }

    /** @type {(name: string, detail?: object) => void} */
    #fire(name, detail) {
      this.dispatchEvent(new CustomEvent(`counterfoil-${name}`, { detail, bubbles: true, composed: true }));
    }
  }

  customElements.define("counterfoil-verify", CounterfoilVerify);
}
