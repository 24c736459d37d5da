// A Next.js page that the server renders, so it needs no browser.
export default function Fares() {
  return (
    <main>
      <h1>Fares</h1>
      <p>A single ticket for the ferry costs four euros, and children under six travel free of charge.</p>
    </main>
  );
}
