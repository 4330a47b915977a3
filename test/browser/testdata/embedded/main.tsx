// A React app around the guide's component. Its URL has the page_url to begin with, and the one for a corrected address.
import { StrictMode, useState } from "react";
import { createRoot } from "react-dom/client";
import { Verify } from "./verify.js";

const query = new URLSearchParams(location.search);

function App() {
  const [pageUrl, setPageUrl] = useState(query.get("first") ?? "");
  const [results, setResults] = useState<string[]>([]);
  const [renders, setRenders] = useState(0);
  return (
    <main>
      <button id="render" onClick={() => setRenders(renders + 1)}>Renders: {renders}</button>
      <output>{results.join(" ")}</output>
      {results.length === 0 && (
        <Verify
          pageUrl={pageUrl}
          onResult={(result) => setResults((earlier) => [...earlier, result])}
          onCorrect={() => setPageUrl(query.get("corrected") ?? "")}
        />
      )}
    </main>
  );
}

createRoot(document.querySelector("#root")!).render(<StrictMode><App /></StrictMode>);
