// A Next.js page whose server sends the menus and "Loading", and whose list the browser fetches.
"use client";
import { useEffect, useState } from "react";

export default function News() {
  const [stories, setStories] = useState(null);
  useEffect(() => {
    fetch("/api/news")
      .then((reply) => reply.json())
      .then(setStories);
  }, []);
  return (
    <main>
      <h1>News</h1>
      {stories?.map((story) => (
        <article key={story.slug}>
          <h2>
            <a href={`/news/${story.slug}`}>{story.title}</a>
          </h2>
        </article>
      )) ?? <p>Loading…</p>}
    </main>
  );
}
