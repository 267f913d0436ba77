// What a verification trial was asked to do, and how it was graded, or which evaluation a replay is of.

import { can } from "../core/access.js";
import { find, path } from "../core/api.js";
import { h } from "../core/dom.js";
import { badge, facts, panel } from "../parts/parts.js";

/** @param {Api.Run["metadata"]} metadata */
const replayPanel = ({ evaluation, case: name }) =>
  panel(
    ["A replay of the case ", h("code", name)],
    h(
      "p.muted",
      "Its reads were recorded or real. Its changes were never sent. ",
      can("get_evaluation") &&
        h("a", { href: path`/console/evaluations/${evaluation}` }, "See the evaluation"),
    ),
  );

/** @param {Api.Run} run */
export async function trialPanel({ simulated, metadata, session, input }) {
  if (!simulated) return null;
  if (metadata.evaluation) return replayPanel(metadata);
  const id = can("get_skill_proposal_trials") && metadata.skill_proposal;
  /** @type {[(Api.SkillProposal | null)?, (Api.TrialReport | null)?]} */
  const [proposal, report] = id
    ? await Promise.all([find(path`/skill-proposals/${id}`), find(path`/skill-proposals/${id}/trials`)])
    : [];
  const trial = report?.trials.find((each) =>
    [each.with_skill.session, each.baseline.session].includes(session),
  );
  const side = trial?.with_skill.session === session ? trial.with_skill : trial?.baseline;
  const material = trial && proposal?.verifications[trial.verification - 1]?.tasks?.[trial.task];
  const grade = side?.passed == null ? badge("not_graded") : badge(side.passed ? "passed" : "failed");
  return panel(
    "A trial of a proposed Skill",
    h(
      "p.muted",
      "Its reads were real. Its changes were simulated, and never sent. ",
      proposal && h("a", { href: path`/console/proposals/${proposal.id}` }, "See the proposal"),
    ),
    facts({ Task: material?.task ?? input }),
    facts({ Rubric: material?.rubric }),
    side &&
      facts({
        Side: side === trial?.with_skill ? "With the Skill" : "Baseline",
        Grade: [grade, " ", side.explanation],
      }),
  );
}
