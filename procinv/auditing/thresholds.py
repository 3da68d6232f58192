"""Every number that the audit's verdicts rest on. Those of leakage are in its own package."""

from typing import Final

# Which data are audited
FEWEST_CASES: Final = 50  # below this no test has any power
MOST_CASES: Final = 40_000  # more would only show changes too small to matter
MOST_EVENTS: Final = 600_000  # keeps the audit to seconds
MOST_OPTIONS: Final = 400_000  # of all decisions together, as each attribute passes over them
IDENTIFIER_FEWEST: Final = 10  # fewer values can all differ by chance
IDENTIFIER_SHARE: Final = 0.9  # with so many values of their own, a new case has a new one

# Clusters and folds
FOLDS: Final = 5  # each fit sees four fifths of the cases
CLUSTERS: Final = 500  # enough for clustered errors to cost next to no power
FEWEST_CLUSTERS: Final = 10  # with fewer, a clustered error is itself a guess
FOLD_STRETCHES: Final = 125  # long enough to hold a batch, and many in every period
LONGEST_BATCH: Final = 0.01  # as a share of the cases; a longer run of one value is a period
FEWEST_PARENTS: Final = 50  # a column with fewer values is a category, not an order number
FEWEST_EVEN_PARENTS: Final = 20  # the same where a few values hold most of the cases

# Environments
PERIODS: Final = FOLDS  # the forward check sets periods against folds of the same size
SHORT_PERIODS: Final = 16  # fine enough to date a turn
MOST_NAMED: Final = 12  # smaller environments are pooled, as they could show nothing alone
SEASONS_FROM_DAYS: Final = 600  # a season must come twice to differ from a period
STRAY_SHARE: Final = 0.02  # of the cases at either end, the most whose dates can be strays
STRAY_DISTANCE: Final = 0.15  # of the time that the others span; a slow start lies closer
SIZEABLE_ENVIRONMENT: Final = 0.05  # share of the cases that makes a value worth comparing
ENVIRONMENTS_COVER: Final = 0.8  # a column is suggested if its named values hold this share

# Decisions, and the model of the sequence
FEWEST_DECISIONS: Final = 10  # after a rarer activity no chance can be estimated
FEWEST_OF_OUTCOME: Final = 3  # rarer outcomes are pooled
MOST_OUTCOMES: Final = 10  # after one activity; bounds memory on logs of many activities
MOST_CLASSES: Final = 30  # texts and windows have one decision each, so they can afford more
PRIOR_COUNT: Final = 3.0  # draws a rare history towards the coarser view
POSSIBLE: Final = 0.01  # a less likely option is no real choice
FEWEST_TAKEN: Final = 30  # unless its branch is taken this often, and so can be learned
LEAST_CHANCE: Final = 1e-3  # a network's surer answers would let one case outweigh all others

# Questions on times and outcomes
MOST_QUESTIONS: Final = 40_000  # training audits every forecast, so each must be cheap
FORECAST_CELLS: Final = 6_000  # as MOST_CELLS, for these fewer questions

# Bins
BINS: Final = 20  # of a number: finds a threshold to within a twentieth of the cases
BANDWIDTH: Final = 0.07  # as a share of the cases: a bin borrows from about two on each side
FEWEST_OF_VALUE: Final = 5  # rarer values share a bin
MOST_CELLS: Final = 30_000  # branches times bins, which bounds each table of counts
CATEGORY_BINS: Final = (30, 500)  # the fewest and most that this bound leaves a category

# Whether an attribute helps
HELP_Z: Final = 2.0  # beyond chance
HELP_NATS: Final = 5.0  # odds of about 150 to 1, as z overrates a tiny gain
HELP_NATS_PER_CASE: Final = 0.001  # less is of no use, however large the log

# Whether its help changes
REPORT_ALARM: Final = 0.05  # the share of reports that may hold a false alarm
ATTRIBUTE_ALARM: Final = 0.01  # and no attribute is tested more loosely than this
SPREAD_THAT_MATTERS: Final = 0.14  # about the step from 90% agreement to 80%
WOBBLE_THAT_MATTERS: Final = 0.3  # between short periods, whose ups and downs mostly even out
LOCAL_SHARE_THAT_MATTERS: Final = 0.1  # of the gain; large logs always show a little
KEPT_AHEAD: Final = 0.5  # keeping less of its help, it has lost more than it kept
NEW_CHANCE: Final = 0.2  # with more on new branches, the process changed and not the attribute
STAGE_PRIOR: Final = 4.0  # precision: a stage's multiplier lies within 0.5 of the common one
LEAST_INFORMATION: Final = 0.002  # an environment with a smaller share would only add noise

# Whether the change vanishes given other attributes
CHANGE_LEFT: Final = 0.25  # of the change's gain, which is half of its size
MULTIPLIER_LEFT: Final = CHANGE_LEFT**0.5  # the same, as a multiplier on the change
LEAST_OVERLAP: Final = 0.2  # of two environments' values; with less, they tell the environment
SHIFTED_OVERLAP: Final = 0.8  # with more, their mix is too alike to feign a change
COARSE_BINS: Final = 6  # of each of two crossed attributes, so that every cell is filled
DECIMALS: Final = 6  # a sum of prices is rounded, or it would seldom be exactly zero
MOST_TOPICS: Final = 4  # a change spread over more activities has no one plain cause
MOST_TERMS: Final = 8  # numbers tried in pairs, whose count grows as the square
SCREENING_ROWS: Final = 4_000  # enough to rank the candidates

# Whether it is steady
EQUIVALENCE_SIGNIFICANCE: Final = 0.025  # one side of a 95% interval
SPREAD_RULED_OUT: Final = 0.18  # a little above what matters, or few logs could show it
KEPT_IF_STEADY: Final = 0.7  # learning from the past alone always costs something
HINT: Final = 0.03  # a smaller p is no proof of change, but forbids `stable`
BORDERLINE: Final = 1.4  # times the evidence: about one standard error of a z near its limit

# Evidence and copies
FEWEST_ON_A_SIDE: Final = 5  # a rate of fewer examples is not shown
CANDIDATES: Final = 20  # decisions tried in search of one that shows the change plainly
PLAIN_RATE: Final = 0.01  # sentences give whole percents
PLAIN_LOG_ODDS: Final = 0.5  # less, and the rates may only follow the process
NEW_VALUES_WORTH_NAMING: Final = 0.2  # of a period's cases; a few new values are normal
SAME_DECISION_REACH: Final = 0.8  # into a period; a change further in touches too few of its cases
KEPT_NOTHING: Final = 0.05  # keeping less of its help reads as "no help"
TIES_WORTH_NAMING: Final = 0.05  # of the events; most logs have a few
COPY_ROWS: Final = 5_000  # enough to compare two columns
SHARED_ENTROPY: Final = 0.9  # near-copies may differ in a few rows
COPY_CORRELATION: Final = 0.99  # of two numbers, whose bins need not line up
FEWEST_IN_FAMILY: Final = 3  # two numbered columns, such as lines of an address, are no series
