// A chat page on the official AG-UI client. Each line of input is a request to make. It prints the
// request's events, and then an END with what the page holds and all that the client complained of.
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { HttpAgent } from "@ag-ui/client";

/** @param {object} value */
const print = (value) => console.log(JSON.stringify(value));
/** @type {string[]} */
const complaints = [];
console.warn = console.error = (...words) => complaints.push(words.join(" "));

const agent = new HttpAgent({ url: "" });
for await (const line of createInterface({ input: process.stdin })) {
  const { url, token, threadId, messages, state, say, hangUpAt, ...parameters } = JSON.parse(line);
  Object.assign(agent, { url, threadId, headers: { Authorization: `Bearer ${token}` } });
  if (messages) agent.setMessages(messages);
  if (state) agent.setState(state);
  if (say) agent.addMessage({ id: randomUUID(), role: "user", content: say });
  const ending = await agent
    .runAgent(parameters, {
      onEvent({ event }) {
        print(event);
        if (event.type === hangUpAt) agent.abortRun();
      },
    })
    .catch((error) => ({ status: error.status, refusal: error.payload }));
  print({ type: "END", ...ending, messages: agent.messages, complaints: complaints.splice(0) });
}
