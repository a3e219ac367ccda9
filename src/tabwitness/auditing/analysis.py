"""Running the checks, and scoring the table honestly."""

from collections.abc import Sequence

import numpy as np

from tabwitness.auditing.cells import ExampleRow, example_rows
from tabwitness.auditing.error_budgets import four_budgets
from tabwitness.auditing.profile import profile_table
from tabwitness.auditing.report.document import describe_audit
from tabwitness.auditing.report.items import group_findings, lead_of
from tabwitness.auditing.result import Audit
from tabwitness.checks.broken_rule.told_once import without_retold
from tabwitness.checks.check import Check
from tabwitness.checks.context import AuditContext
from tabwitness.checks.gate import gate_findings
from tabwitness.checks.honest_score.ladder import Step
from tabwitness.checks.honest_score.own_model import OwnModel
from tabwitness.checks.table_runner import check_table
from tabwitness.dataset.dataset import Dataset
from tabwitness.errors import InputError
from tabwitness.findings import CheckOutcome, Finding, NotApplicable, Outcome, Skipped
from tabwitness.forecasting.backtest import backtest
from tabwitness.levels import Level
from tabwitness.results.sections import MOST_ITEMS


def _examples(context: AuditContext, findings: list[Finding]) -> dict[int, list[ExampleRow]]:
    places = {id(finding): at for at, finding in enumerate(findings)}
    leads = [lead_of(group, context) for group in group_findings(findings)[:MOST_ITEMS]]
    shown = [lead for lead in leads if lead.level is not Level.NOTE]
    examples = example_rows(context, shown)
    return {places[id(lead)]: rows for lead, rows in zip(shown, examples, strict=True)}


def run_audit(
    dataset: Dataset,
    checks: Sequence[Check],
    model: OwnModel | None,
    horizon: int | None = None,
    season: int | None = None,
) -> Audit:
    context = AuditContext.of(dataset, model)
    if horizon:
        context.same_series = True
    findings, dismissed, outcomes = check_table(checks, context)
    findings = without_retold(findings, context)
    forecast = None
    if horizon:
        warned = (found for found in findings if found.level.reaches(Level.WARNING))
        leaking = {name for found in warned if found.check == "time-leak" for name in found.columns}
        forecast = backtest(dataset, horizon, season, leaking)
    steps: list[Step] = []
    branches, budgets, reason = (
        steps,
        [],
        "The rows cannot be split so that both sides can be scored.",
    )
    try:
        with np.errstate(all="ignore"):
            if context.ladder.steps:
                steps, branches = context.ladder.steps, context.ladder.branches
                budgets, reason = four_budgets(context, findings), ""
    except (NotApplicable, Skipped) as why:
        reason = str(why)
    except InputError:
        raise
    except Exception as error:
        reason = f"{type(error).__name__}: {error}"
        outcomes.append(CheckOutcome("ladder", Outcome.CRASHED, reason))
    findings, known = gate_findings(findings, checks, context)
    return Audit(
        profile_table(context),
        tuple(findings),
        tuple(outcomes),
        tuple(dismissed),
        tuple(steps),
        tuple(branches),
        tuple(budgets),
        reason,
        context,
        model.estimator.name if model else None,
        forecast,
        _examples(context, findings),
        known=tuple(known),
        describe=describe_audit,
    )
