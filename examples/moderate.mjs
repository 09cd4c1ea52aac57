// Usage: node examples/moderate.mjs IMAGE PROMPT
// Exits with 0 only if the image may be shown. Needs Node 18 or later, and no package.
import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";

const server = process.env.KITHGUARD_SERVER ?? "http://127.0.0.1:8080";
const token = process.env.KITHGUARD_TOKEN;

async function moderate(image, prompt, retries = 5) {
  const body = new FormData();
  body.set("image", new Blob([image]), "image");
  body.set("prompt", prompt);
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  const response = await fetch(`${server}/v1/moderate`, { method: "POST", headers, body });
  const answer = await response.json();
  if (response.status === 429 && retries > 0) {
    await sleep(1000 * Number(response.headers.get("retry-after") ?? 1));
    return moderate(image, prompt, retries - 1);
  }
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

try {
  const [path, prompt = ""] = process.argv.slice(2);
  const verdict = await moderate(await readFile(path), prompt);
  console.log(`${verdict.decision}: ${verdict.rationale}`);
  process.exitCode = verdict.decision === "allow" ? 0 : 1;
} catch (error) {
  console.error(`No verdict: ${error.message}`);
  process.exitCode = 2;
}
