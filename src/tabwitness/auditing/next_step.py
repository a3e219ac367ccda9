"""What follows an audit."""

from typing import Any

from tabwitness.auditing.options import AuditOptions
from tabwitness.auditing.result import Audit
from tabwitness.checks.catalog import BY_NAME
from tabwitness.checks.redaction.result import Redacted
from tabwitness.dataset.offers import Offer, named_again, read_again, unused_name, was_split
from tabwitness.findings import Finding
from tabwitness.levels import Level


def after_audit(result: Audit | Redacted, table: Any, options: AuditOptions) -> Offer | None:
    """Warnings are for the user to judge, so no step is offered past them."""
    given = named_again(table, options)
    if given is None or not isinstance(result, Audit | Redacted) or result.crashed:
        return None
    if any(finding.table for finding in result.findings):  # of several tables
        return None
    passport = result.dataset.passport if isinstance(result, Audit) else None
    fields = passport.fields_by_name().values() if passport else ()
    late = any(
        field.known_at == "after" and passport and passport.target not in (None, field.name)
        for field in fields
    )
    proven = any(map(_is_fixed_automatically, result.findings))
    if proven or late:
        reason = "Fix the errors" if proven else "Drop the columns that are known too late"
        if any(finding.level is Level.WARNING for finding in result.findings):
            reason = f"Review the warnings, then {reason.lower()}"
        reason += " (and pass --group again when you split):" if options.group else ":"
        roles = {"target": options.target, "time": options.time}
        out = unused_name(given, "clean")
        return Offer(reason, "clean", given, {"out": out, **roles, **read_again(options)})
    if isinstance(result, Audit) and _can_join_baseline(result, options):
        reason = "Add this delivery to the baseline, so that the next one is compared with it:"
        return Offer(reason, "baseline", given, read_again(options))
    is_for_a_model = passport and passport.target and not passport.baseline and not options.horizon
    if isinstance(result, Audit) and result.too_good:  # the split would keep what may be a leak
        return None
    if is_for_a_model and not result.fails(Level.WARNING) and not was_split(table):
        out = unused_name(given, "parts", is_folder=True)
        chosen = {"out": out, **options.roles, **read_again(options)}
        return Offer("Hold out a test set before you fit a model:", "split", given, chosen)
    return None


def _can_join_baseline(result: Audit, options: AuditOptions) -> bool:
    is_stored = options.passport or result.dataset.table_source.passport_path
    is_new = all((f.check, f.value) != ("delivery", "unchanged") for f in result.findings)
    return bool(result.good_deliveries and is_stored and is_new) and not result.fails(Level.WARNING)


def _is_fixed_automatically(finding: Finding) -> bool:
    repairer = BY_NAME[finding.check].repairer if finding.check in BY_NAME else None
    fixed = finding.check == "missing-code" or bool(repairer and repairer.errors_are_declared)
    return fixed and finding.level is Level.ERROR
