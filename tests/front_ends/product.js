// A Vue product page that routes by the address's fragment, and gets its price in cents through GraphQL.
import { createApp, h, onMounted, ref } from "vue";

createApp({
  setup() {
    const product = ref(null);
    const size = ref("small");
    onMounted(async () => {
      const query = { query: "query($id: ID!) { product(id: $id) { name cents stock } }", variables: { id: location.hash.slice(2) } };
      const reply = await fetch("/graphql", { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(query) });
      product.value = (await reply.json()).data.product;
    });
    const price = () => new Intl.NumberFormat("en", { style: "currency", currency: "EUR" }).format(product.value.cents[size.value] / 100);
    return () =>
      product.value &&
      h("main", [
        h("h1", product.value.name),
        h("p", { class: "price" }, price()),
        h("p", { class: "stock" }, product.value.stock ? "In stock" : "Out of stock"),
        h("select", { id: "size", onChange: (event) => (size.value = event.target.value) }, [
          h("option", { value: "small" }, "1 litre"),
          h("option", { value: "large" }, "2 litres"),
        ]),
        h("button", { disabled: !product.value.stock }, "Add to cart"),
      ]);
  },
}).mount("#app");
