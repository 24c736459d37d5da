// A status page of Lit web components: nested open shadow roots, slots, and a list of incidents that is mostly empty.
import { LitElement, css, html } from "lit";

customElements.define(
  "service-row",
  class extends LitElement {
    static styles = css`
      :host { display: block; }
    `;
    render() {
      return html`<p><slot name="name"></slot>: <slot>Unknown</slot></p>`;
    }
  },
);

customElements.define(
  "status-board",
  class extends LitElement {
    static properties = { services: { state: true }, incidents: { state: true } };
    async connectedCallback() {
      super.connectedCallback();
      const load = async (path) => (await fetch(path)).json();
      [this.services, this.incidents] = await Promise.all([load("/api/services"), load("/api/incidents")]);
    }
    render() {
      return html`<h1>Service status</h1>
        ${this.services?.map((each) => html`<service-row>${each.state}<b slot="name">${each.name}</b></service-row>`)}
        ${this.incidents?.map((each) => html`<p>${each.text}</p>`)}`;
    }
  },
);
