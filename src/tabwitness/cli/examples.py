"""The example command lines that end each command's help, each with what it is for."""

EXAMPLES: dict[str, dict[str, str]] = {
    "demo": {"demo": "Write an example table and its report to the folder tabwitness-demo"},
    "audit": {
        "audit data.csv": "Check a table",
        "audit data.csv --target churned --group customer": (
            "Also check for target leakage, and estimate what a model would score"
        ),
        "audit shop.sqlite": "Check every table of a database, and the keys between them",
    },
    "baseline": {
        "baseline jan.csv feb.csv mar.csv --passport orders.passport.json": (
            "Learn from three good deliveries"
        ),
        "audit apr.csv --passport orders.passport.json --fail-on warning": (
            "Then check the next delivery against them"
        ),
    },
    "compare": {
        "compare train.csv test.csv --target churned": "Check a test set for drift and overlap",
    },
    "agreement": {
        "agreement ratings.csv --item photo --rater worker --label species": (
            "With one row for each rating"
        ),
        "agreement sheet.xlsx --rater first --rater second": "With one column for each rater",
    },
    "passport": {"passport data.csv": "Write data.csv.passport.json"},
    "declare": {
        "declare data.csv age --missing 999": "Record that 999 is a missing-value code in age",
        'declare data.csv --rule "paid <= due"': "Add a rule that every row must satisfy",
    },
    "dictionary": {
        "dictionary data.csv --out columns.xlsx": "Write a workbook to fill in",
        "declare data.csv --from columns.xlsx": "Then record its answers in the passport",
    },
    "verify": {"verify clean.csv": "Check that a table still matches its passport"},
    "replay": {"replay parts/test.csv": "Check that a table can be rebuilt from its source"},
    "clean": {
        "clean data.csv --out clean.csv": "Fix the problems that are proven or declared",
        "clean data.csv --out clean.csv --accept spelling-variants:city": (
            "Also apply a fix that the audit only suggested"
        ),
    },
    "split": {
        "split data.csv --out parts --target churned --group customer": (
            "Stratify by the target, and keep each customer's rows in one set"
        ),
        "split data.csv --out parts --time date --gap 7d": (
            "Train on the past and test on the future, with an embargo of seven days"
        ),
    },
    "impute": {
        "impute data.csv --out filled.csv": "Fill the missing values of one table",
        "impute parts --out filled": "Fill every set of a split, fitted on its training set only",
    },
    "estimate": {
        "estimate survey.csv --column income --group household": (
            "Estimate mean income, with a 95% confidence interval"
        ),
    },
    "correlate": {
        "correlate penguins.csv bill_length bill_depth --given species": (
            "Measure a correlation with and without controlling for species"
        ),
    },
    "embed": {
        "embed customers.csv --out mapped.csv --colour plan --html map.html": (
            "Add two coordinates to each row, and plot them"
        ),
    },
    "cluster": {
        "cluster customers.csv --clusters 4 --out segments.csv": "Assign the rows to four clusters",
    },
    "evaluate": {
        "evaluate scored.csv --truth churned --score p": "Score a model's predictions",
        "evaluate scored.csv --truth churned --score p --versus p_old": (
            "Test whether it beats another model on the same rows"
        ),
    },
    "calibrate": {
        "calibrate val.csv --truth sold --score p --apply-to test.csv --out new.csv": (
            "Fit on the validation set, and calibrate the test set"
        ),
    },
    "features": {
        "features patients.csv --target outcome": "Find the columns that predict the outcome",
    },
    "plan test-set": {
        "plan test-set --accuracy 0.9 --difference 0.01": (
            "Find the rows needed to detect a gain of one percentage point"
        ),
    },
    "plan rare-class": {
        "plan rare-class --share 0.01 --rows 200": (
            "Find the probability that 200 rows miss a class that makes up 1%"
        ),
    },
    "plan learning-curve": {
        "plan learning-curve visits.csv --target ill --error 0.1": (
            "Estimate the training rows needed for an error rate of 10%"
        ),
    },
    "plan experiment": {
        "plan experiment --baseline 0.1 --lift 0.05": (
            "Find the sample size for a 5% lift in a conversion rate of 10%"
        ),
        "plan experiment past.csv --metric spend --units 40000": (
            "Find the minimum detectable effect from past data"
        ),
    },
    "plan aa": {
        "plan aa past.csv --metric spend --group user": (
            "Measure the false-positive rate with simulated A/A tests"
        ),
    },
    "experiment": {
        "experiment ab.csv --arm page --control old --metric bought": "Analyse an A/B test",
        "experiment ab.csv --arm page --control old --metric bought \\\n"
        "    --guardrail latency=5% --by country": "Add a guardrail metric and segments",
    },
    "predict-arms": {
        "predict-arms ab.csv --arm offer --metric spend --prompt prompt.txt \\\n"
        "    --endpoint URL --model NAME --out predicted.csv --dry-run": (
            "Count the calls and show a prompt, without sending anything"
        ),
    },
}

# For `tabwitness --help`.
FIRST_STEPS = {
    "demo": "See an example report",
    "audit data.csv": "Check your own table",
    "audit --help": "Show a command's options and examples",
}
