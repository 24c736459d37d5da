import Link from "next/link";

export const metadata = { title: "Harbour" };

export default function Layout({ children }) {
  return (
    <html lang="en">
      <body>
        <nav>
          <Link href="/news">News</Link> <Link href="/fares">Fares</Link>
        </nav>
        {children}
        <footer>The harbour office, open on weekdays.</footer>
      </body>
    </html>
  );
}
