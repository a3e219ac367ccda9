"""`plan rare-class`: will the sample hold the class at all?"""

from tabwitness.errors import InputError
from tabwitness.jobs import job
from tabwitness.planning.bounds import require_counts, require_shares
from tabwitness.planning.options import RareClassOptions
from tabwitness.planning.rare_class.report import describe_rare_class
from tabwitness.planning.rare_class.result import Catch, RareClass
from tabwitness.stats.rarity import MOST_ROWS, Rarity

# The exact chances take time in proportion to a population's rows. Larger ones never run out.
_LARGEST_POPULATION = 10**7


@job(RareClassOptions)
def plan_rare_class(options: RareClassOptions) -> RareClass:
    require_shares(share=options.share, chance=options.chance)
    require_counts(
        members=options.members,
        population=options.population,
        rows=options.rows,
        at_least=options.at_least,
    )
    rarity = _rarity(options.share, options.members, options.population, options.at_least)
    at_least = int(options.at_least)
    if options.rows and options.population and options.rows > options.population:
        raise InputError("--rows is more than --population, from which they are drawn.")
    if at_least / rarity.share > MOST_ROWS / 100:
        raise InputError("That would need more rows than any table has. Lower --at-least.")
    return RareClass(
        rarity.share, rarity.population, at_least, options.chance,
        rarity.rows_to_see(at_least, options.chance),
        None if options.rows is None else Catch.of(rarity, int(options.rows), at_least),
        describe=describe_rare_class,
    )  # fmt: skip


def _rarity(
    share: float | None, members: int | None, population: int | None, wanted: int
) -> Rarity:
    if share is not None and members is None:
        if population is None:
            return Rarity(share)
        members = round(share * population)
    elif share is not None or members is None or population is None:
        raise InputError(
            "Pass the frequency of the class, either as --share or as --members with --population."
        )
    if population > _LARGEST_POPULATION:
        raise InputError(
            f"--population may be at most {_LARGEST_POPULATION:,}. For a larger population, pass "
            "--share alone."
        )
    if members >= population:
        raise InputError("The class must be smaller than --population.")
    if members < wanted:
        raise InputError(
            f"The population holds {members:,} of the class, so no sample can hold {wanted:,}."
        )
    return Rarity(members / population, int(population))
