// A React job board: pages of a list from an API, "Load more", a clock, a heartbeat and a cookie banner.
import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";

function Clock() {
  const [now, setNow] = useState(new Date());
  useEffect(() => {
    const timer = setInterval(() => {
      setNow(new Date());
      fetch(`/api/ping?t=${Date.now()}`);
    }, 200);
    return () => clearInterval(timer);
  }, []);
  return <footer>Harbour time: {now.toISOString().slice(11, 23)}</footer>;
}

function Banner() {
  const [isOpen, setOpen] = useState(true);
  return (
    isOpen && (
      <div role="dialog" style={{ position: "fixed", inset: 0, background: "white" }}>
        We use cookies to count visits. <button onClick={() => setOpen(false)}>Accept all</button>
      </div>
    )
  );
}

function Board() {
  const [jobs, setJobs] = useState([]);
  const [page, setPage] = useState(1);
  const [state, setState] = useState("loading");
  useEffect(() => {
    setState("loading");
    fetch(`/api/jobs?page=${page}`)
      .then((reply) => reply.json())
      .then((data) => {
        setJobs((known) => [...known, ...data.jobs]);
        setState(data.more ? "more" : "done");
      })
      .catch(() => setState("failed"));
  }, [page]);
  return (
    <>
      <main>
        <h1>Vacancies</h1>
        <ul>
          {jobs.map((job) => (
            <li key={job.id}>
              <a href={`/jobs/${job.id}`}>{job.title}</a>
            </li>
          ))}
        </ul>
        {state === "loading" && <p>Loading…</p>}
        {state === "failed" && <p>No vacancies found.</p>}
        {state === "more" && <button onClick={() => setPage(page + 1)}>Load more</button>}
      </main>
      <Clock />
      <Banner />
    </>
  );
}

createRoot(document.querySelector("#root")).render(<Board />);
