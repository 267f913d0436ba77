// Skill proposals: their text, their trials and the next step.

import { can } from "../core/access.js";
import { all, get, path, post } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { poll } from "../core/live.js";
import { refresh } from "../core/router.js";
import { benefitFlag, benefitNotice } from "../evaluation/benefit.js";
import { button, choice, explain, field, select, submit } from "../parts/forms.js";
import { list } from "../parts/list.js";
import {
  back,
  badge,
  code,
  empty,
  facts,
  heading,
  meta,
  notice,
  panel,
  row,
  toneOf,
  when,
  words,
} from "../parts/parts.js";
import { recordDialog } from "../parts/stale.js";

/** @param {Api.SkillProposal} proposal */
const title = (proposal) => proposal.skill?.name ?? "Untitled proposal";

/** @type {Record<Api.AuthoringError, string>} */
const AUTHORING_ERRORS = {
  input_session_unavailable: "A source Session could no longer be read. Make another proposal without it.",
  input_sessions_too_large:
    "The source Sessions are too long for the model. Make another proposal from fewer.",
  authoring_failed: "The model wrote no usable Skill. History has the cause.",
  internal: "Something went wrong in the server. Make another proposal.",
};

/** @type {Api.ProposalStatus[]} */
const STATUSES = [
  "drafted",
  "verifying",
  "verified",
  "verification_failed",
  "submitted",
  "authoring_failed",
  "discarded",
];

/** @param {string} id @returns {Promise<Api.SkillProposalNote[]>} */
const notesOf = (id) => get(path`/skill-proposals/${id}/notes`).then(({ data }) => data);

/** A push that git refuses takes a proposal back to `verified`. @param {Api.SkillProposalNote[]} notes */
const isRefusal = (notes, index = notes.length - 1) =>
  notes[index]?.status === "verified" && notes[index - 1]?.status === "submitting";

/** @param {Api.SkillProposal} proposal @param {Api.SkillProposalNote[]} notes */
const statusBadge = ({ status }, notes) => (isRefusal(notes) ? badge("not_pushed", "bad") : badge(status));

/** @param {Api.SkillProposal} proposal */
function proposalRow(proposal) {
  const { id, status, skill, adoption, created_at } = proposal;
  const mark = h("span", badge(status, status === "verified" ? "plain" : undefined));
  if (status === "verified")
    notesOf(id).then(
      (notes) => fill(mark, statusBadge(proposal, notes)),
      () => {},
    );
  return row(
    path`/console/proposals/${id}`,
    title(proposal),
    meta(skill?.description, when(created_at), benefitFlag(adoption)),
    adoption && badge("adopted", "good"),
    mark,
  );
}

/** @param {Visit} visit */
export async function proposalsPage({ signal }) {
  /** @type {[string, string][]} */
  const statuses = STATUSES.map((status) => [status, words(status)]);
  const { element } = await list({
    signal,
    route: "/skill-proposals",
    noun: "proposal",
    search: "Search proposals",
    order: "newest",
    filters: [{ name: "status", label: "Status", options: [["", "Any"], ...statuses] }],
    row: proposalRow,
    none: empty("flask", "No proposals yet", [
      "Draw one from past Sessions with ",
      h("code", "countersign proposals"),
      ".",
    ]),
  });
  return h(
    "div.page",
    heading(
      "Skill proposals",
      "What Agents have learned, tested against a baseline before anyone adopts it.",
    ),
    element,
  );
}

/** @param {Api.SkillProposal} record */
function controls(record) {
  const { id, status } = record;
  if (!can("verify_skill_proposal") || !["drafted", "verification_failed", "verified"].includes(status))
    return null;
  const route = path`/skill-proposals/${id}`;
  /** @param {string} step @param {string} title @param {HTMLElement} confirm @param {Child} fields @param {() => Fields} [body] */
  const ask = (step, title, confirm, fields, body) =>
    recordDialog(
      { title, confirm, record, read: () => get(route), compared: (now) => ({ status: words(now.status) }) },
      ({ version }) => ({
        fields,
        work: () => post(`${route}/${step}`, { ...body?.(), expected_version: version }).then(refresh),
      }),
    );
  const verify = () => {
    const [trials, benefit] = [
      h("input", { type: "number", min: 1, max: 10, value: 3, required: true }),
      h("input", { type: "checkbox" }),
    ];
    return ask(
      "verify",
      "Verify",
      submit("Start trials"),
      [
        field(
          "Trials",
          trials,
          "Each is two simulated Sessions, with the Skill and without. They use tokens.",
        ),
        choice(benefit, "It must beat the baseline, not just match it"),
      ],
      () => ({ trials: trials.valueAsNumber, require_benefit: benefit.checked }),
    );
  };
  const send = async () => {
    const sources = await all("/skill-sources");
    if (!sources.length)
      throw new Error("There is no Skill source to submit to. Add a git repository as one first.");
    const source = select(sources.map(({ name }) => [name, name]));
    return ask(
      "submit",
      "Submit for review",
      submit("Push branch"),
      field("Skill source", source, "It is pushed there as a new branch."),
      () => ({ skill_source: source.value }),
    );
  };
  const verified = status === "verified";
  return [
    button(
      "Discard",
      () =>
        ask(
          "discard",
          "Discard this proposal?",
          submit("Discard", "danger"),
          h("p", "This cannot be undone."),
        ),
      "secondary bad",
    ),
    button(status === "drafted" ? "Verify" : "Verify again", verify, verified ? "secondary" : "primary"),
    verified && can("list_skill_sources") && button("Submit", send, "primary"),
  ];
}

/** @param {Api.VerificationTask} test */
const testView = ({ task, rubric }) => [
  h("div.said", h("small", "Task"), h("p", task)),
  h("div.said", h("small", "Rubric"), h("p", rubric)),
];

/** @param {Api.SkillProposal} proposal @param {Api.TrialReport} report */
function trialsView(proposal, report) {
  const result = proposal.verifications.at(-1)?.result;
  /** @param {Api.TrialSession} trial */
  const cell = ({ passed, explanation, session }) =>
    h(
      "td",
      h(
        "div.actions",
        badge(passed == null ? "ungraded" : passed ? "passed" : "failed"),
        h("a", { href: path`/console/chat/${session}` }, "Read"),
      ),
      h("p.muted", explanation),
    );
  /** @param {Api.VerificationTrial[]} trials Those of one task. */
  const taskView = (trials) => {
    const [{ verification, task }] = trials;
    const test = proposal.verifications[verification - 1]?.tasks?.[task];
    return h(
      "div.item",
      h("h3", `Verification ${verification}, task ${task + 1}`),
      test ? testView(test) : h("p.muted", "Its task and rubric were not recorded."),
      h(
        "table.trials",
        h(
          "thead",
          h(
            "tr",
            ["Trial", "With the Skill", "Baseline"].map((label) => h("th", label)),
          ),
        ),
        h(
          "tbody",
          trials.map((trial, index) =>
            h("tr", h("td", index + 1), cell(trial.with_skill), cell(trial.baseline)),
          ),
        ),
      ),
    );
  };
  return panel(
    "Trial results",
    result && notice(toneOf(result.verdict), h("strong", `${words(result.verdict)}. `), result.explanation),
    report.trials.length
      ? [
          h(
            "div.figures",
            facts({
              Wins: report.wins,
              Losses: report.losses,
              Ties: report.ties,
              Tokens: report.tokens.toLocaleString("en"),
            }),
          ),
          [...Map.groupBy(report.trials, ({ verification, task }) => `${verification} ${task}`).values()].map(
            taskView,
          ),
        ]
      : h("p.muted", "No trial has finished yet."),
  );
}

/** @param {Visit} visit */
export async function proposalPage({ id, signal }) {
  const route = path`/skill-proposals/${id}`;
  /** @type {[Api.SkillProposal, Api.TrialReport, Api.SkillProposalNote[]]} */
  const [proposal, report, notes] = await Promise.all([get(route), get(`${route}/trials`), notesOf(id)]);
  const { skill, submission, adoption, verification_material: test } = proposal;
  if (["authoring", "verifying", "submitting"].includes(proposal.status)) {
    poll(signal, async () => (await get(route)).version !== proposal.version && !signal.aborted && refresh());
  }
  const sources = proposal.source_session_ids.map((session, index) =>
    h("a", { href: path`/console/chat/${session}` }, `Source Session ${index + 1}`),
  );
  return h(
    "div.page",
    back("/console/proposals", "Skill proposals"),
    heading(
      title(proposal),
      meta(when(proposal.created_at), ...sources),
      statusBadge(proposal, notes),
      controls(proposal),
    ),
    benefitNotice(adoption),
    proposal.error && notice("bad", AUTHORING_ERRORS[proposal.error]),
    isRefusal(notes) && notice("bad", explain(notes.at(-1)), " Once that is put right, submit it again."),
    report.source_sessions_tainted &&
      notice(
        "warn",
        h("strong", "Untrusted content. "),
        "A source Session read outside content, which may have shaped this Skill.",
      ),
    submission &&
      notice(
        "good",
        "Pushed to ",
        h("code", submission.branch),
        ` in ${submission.skill_source}.`,
        adoption && ` Adopted as version ${adoption.skill_version}.`,
      ),
    // Shown as source, since rendering could hide what the Agent will read.
    skill && [panel("SKILL.md", code(skill.entry)), trialsView(proposal, report)],
    test && panel("The author's test", testView(test)),
    panel(
      "History",
      h(
        "ol.timeline",
        notes.map((note, index) =>
          h(
            "li",
            h(
              `div.moment.${isRefusal(notes, index) ? "bad" : toneOf(note.status)}`,
              h(
                "header",
                h(
                  "span",
                  isRefusal(notes, index) ? "Not pushed" : words(note.status),
                  " ",
                  h("small", note.principal),
                ),
                when(note.created_at),
              ),
              h("p.muted", explain(note)),
            ),
          ),
        ),
      ),
    ),
  );
}
