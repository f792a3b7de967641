// Calls to the server. Each gives its answer, or throws an Error whose message is for the user.

const facts = JSON.parse(byId("facts").textContent);
const token = new URLSearchParams(location.search).get("token");
const address = (path, query = {}) => `${path}?${new URLSearchParams({ token, ...query })}`;

async function call(path, query, options) {
  const response = await fetch(address(path, query), options).catch(() => {
    throw new Error("Skerry does not answer. If it was started again, it printed a new address.");
  });
  if (!response.ok) throw new Error(await response.text());
  const answer = await response.json();
  if (answer.refused) throw new Error(answer.refused);
  return answer;
}

const post = (path, content, signal) => call(path, {}, { method: "POST", body: JSON.stringify(content), signal });

// A file that is sent for a `run` is deleted with it.
async function upload(file, signal, run = "") {
  if (file.size > facts.mostBytes) throw new Error(`${file.name}: ${facts.tooLarge}`);
  // A dropped folder looks like a file until it is read.
  await file.slice(0, 1).arrayBuffer().catch(() => {
    throw new Error(`${file.name}: The browser cannot read it. Is it a folder?`);
  });
  return call("upload", { name: file.name, run }, { method: "POST", body: file, signal });
}

// What this tab keeps over a reload. A browser may refuse to store it, and the page then works without.
function keep(key, value) {
  try {
    sessionStorage.setItem(key, JSON.stringify(value));
  } catch {}
}

function kept(key) {
  try {
    return JSON.parse(sessionStorage.getItem(key));
  } catch {
    return null;
  }
}

// `tone` is "busy", "bad" or "".
function say(node, text, tone = "") {
  setText(node, text);
  node.className = tone;
}

const option = (value, label = value) => el("option", { value }, label);
