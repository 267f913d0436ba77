// Whether an adopted Skill still beats the baseline, by its deployment's latest evaluation.

import { can } from "../core/access.js";
import { all, path } from "../core/api.js";
import { h } from "../core/dom.js";
import { badge, count, notice, when } from "../parts/parts.js";

/** @typedef {Api.Adoption | null | undefined} Adoption */

/** Gives a way to look up how a catalog's Skill was adopted. @returns {Promise<(skill: Api.SkillRef) => Adoption>} */
export async function adoptions() {
  if (!can("list_skill_proposals") || !can("list_skill_sources")) return () => null;
  /** @type {[Api.SkillProposal[], Api.SkillSource[]]} */
  const [proposals, sources] = await Promise.all([
    all("/skill-proposals?status=submitted"),
    all("/skill-sources"),
  ]);
  return ({ id, source, version }) => {
    const origin = sources.find((each) => each.source === source)?.id;
    return proposals.find(
      ({ adoption, submission }) =>
        adoption?.skill_id === id && adoption.skill_version <= version && submission?.skill_source === origin,
    )?.adoption;
  };
}

/** @param {Adoption} adoption */
export const benefitFlag = (adoption) =>
  adoption?.benefit?.beats_baseline === false && badge("no_longer_beats_the_baseline", "warn");

/** @param {Adoption} adoption */
export function benefitNotice(adoption) {
  if (!adoption?.benefit) return null;
  const { evaluation, beats_baseline, passed_with_skill, passed_without, checked_at } = adoption.benefit;
  return notice(
    beats_baseline ? "good" : "warn",
    h("strong", `This Skill ${beats_baseline ? "still" : "no longer"} beats the baseline. `),
    `${count(passed_with_skill, "replay")} passed with it and ${passed_without} without, `,
    when(checked_at),
    ". ",
    can("get_evaluation") && h("a", { href: path`/console/evaluations/${evaluation}` }, "See the evaluation"),
  );
}
