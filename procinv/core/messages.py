"""The wording of every notice, by its kind.

A text that a fix follows ends in a colon. Beside Python's own formats, `{names:quoted}` lists a
name or several (`:quoted2`, about two), `{count:#case}` gives "3 cases", and `{wait:days}` a
duration.
"""

_RATES = (
    "{condition}, {forecast} {answer} {came[0]:.0%} of the time, and otherwise {came[1]:.0%}. The "
    "run expected {expected[0]:.0%} and {expected[1]:.0%}."
)
MESSAGES = {
    # Reading
    "role": "{title}: {columns:quoted}, such as {values:quoted}.{reason}",
    "rival-column": (
        "{columns:quoted} is read as the {role}, though {rivals:quoted12} could be it too. If "
        "that is wrong, name the column:"
    ),
    "unused-times": (
        "The log is read with {lack}, though {names:quoted} could tell when events happened. If "
        "so, name the column, and its date format if need be:"
    ),
    "dates-of-cases": (
        "The log has no times: {names:quoted} never changes within a case, and as the clock a "
        "case's end would give away its future. Only if the events did happen then:"
    ),
    "out-of-order": (
        "In the file's order, time runs backwards at {count:#event}, which spoils waits and "
        "durations. To sort each case by time:"
    ),
    "codes": (
        "{name:quoted} is read as codes, since neighbouring numbers differ so much in how often "
        "they occur. If it is a quantity:"
    ),
    "mixed-kinds": (
        "{name:quoted} is read as a category, as not every value is a {kind}: {values:quoted}. "
        "To make it one, such values must count as missing:"
    ),
    "decimal-mark": (
        "{text:quoted} in {name:quoted} is read as {number:g}, but its mark could be for decimals "
        "or thousands. To read it the other way:"
    ),
    "dotted-dates": (
        "Day and month could be either way round in {name:quoted}. As is usual with dots, the day "
        "is read first. If the month comes first:"
    ),
    "ambiguous-dates": (
        "Day and month cannot be told apart in {name:quoted} ({values:quoted}), so it is not read "
        "as a date. Name their order, as for the day first:"
    ),
    # Change logs
    "change-log": (
        "Each row sets the field in {field:quoted} to the value in {value:quoted}. The changes of "
        "{activity:quoted} are the events."
    ),
    "like-a-change-log": (
        "This looks like a change log, with fields in {field:quoted} and their new values in "
        "{value:quoted}. To follow one field's changes, with the others as they stood:"
    ),
    "todays-values": "Events have the value of their time, not today's, for {columns:quoted12}.",
    "undated-columns": "No changes are logged for {columns:quoted12}, so they are as of today.",
    "known-only-if-changed": (
        "The first value of {fields:quoted} is known only for cases in which it changes later, "
        "so models see it only once it has changed. Today's value in a case table would give the "
        "rest."
    ),
    "created-unused": (
        "Cases begin at their first change, though {column:quoted} seems to say when they were "
        "created. To count their age from then:"
    ),
    "cases-without-changes": (
        "Left out {count:#case} with no change and no known beginning, such as {cases:quoted}. "
        "A case table with each case's state, and the column of its creation, would keep them."
    ),
    "first-state-assumed": (
        "For {count:#case} whose state never changed, it is taken to be {state:quoted}, in which "
        "most cases begin."
    ),
    "changes-missing": (
        "The case table has {count:#case} in {states:quoted}, where no other case begins, and the "
        "change log has no change to that. If it covers a shorter period, filter the table alike."
    ),
    "changes-behind": (
        "For {count:#case}, today's state is not that of the last change. The histories may be "
        "cut short, or the two exports are of different days."
    ),
    "overlapping-exports": (
        "Left out {count:#row} in a block that repeats other rows exactly, as where two "
        "overlapping exports were joined."
    ),
    # Preparing, later files and updates
    "role-differs": (
        "The {role} is guessed to be {now:quoted}, where the workspace's last export had "
        "{was:quoted}. To read this one alike:"
    ),
    "fixed-delay": (
        "{share:.0%} of cases end with {after:quoted}, about {days:days} after {before:quoted}, as "
        "if by a timer. Forecasts and deadlines count that wait. To count only until the work is "
        "done:"
    ),
    "stray-date": (
        "The file has {count:#event} dated long after all others, such as {time} in case "
        "{case:quoted}. That may be a slip, so the export is taken to be of {end}."
    ),
    "lacks-beginning": (
        "The file lacks the beginning of {count:#case}: they start with steps such as "
        "{first:quoted}. Their ages are too low, and cases without a recent event are missing. "
        "`procinv update` joins recent events to the earlier ones."
    ),
    "beginnings-joined": (
        "The file lacks the beginning of {count:#case}, so it is read together with the earlier "
        "events in the workspace. `procinv update` also stores them together."
    ),
    "new-activities": "Training never saw {names:quoted}; after those, the run can only guess.",
    "field-blank": (
        "The run relies on {name:quoted}, which is blank in {blank:#case} {where}, far more than "
        "in training. Its forecasts are poorer than its scores suggest."
    ),
    "field-respelled": (
        "The run relies on {name:quoted}, which is spelled otherwise {where}: {now:quoted} for "
        "{was:quoted}. It takes such values for {taken_for}."
    ),
    "field-unknown": (
        "The run relies on {name:quoted}, which has unknown values in {cases:#case} {where}: "
        "{now:quoted}, where training had {was:quoted}."
    ),
    "field-constant": (
        "The run relies on {name:quoted}, which varied in training and is {value:quoted} in every "
        "case here."
    ),
    "field-other-unit": (
        "The run relies on {name:quoted}, whose median is {now:,.4g} {where} and was {was:,.4g} "
        "in training. It may be in another unit."
    ),
    "inputs-rewritten": (
        "The run reads {names:quoted} from a case's start, and this export has changed such "
        "values. `procinv audit` tells whether that is a leak."
    ),
    "retrain-told": "Retraining is set to {choice:quoted}.",
    "retrain-no-news": "The export has nothing new.",
    "retrain-not-due": "The data have grown little since it was trained, and nothing is amiss.",
    "retrain-untried": "No new model could be tried: {cause}",
    "retrain-leak": "The exports show that {names:quoted}, which the last run read, is set later.",
    "retrain-better": "On the cases running since {since}, a new model was better at {forecasts}.",
    "retrain-no-better": "On the cases running since {since}, a new model was no better.",
    "events-withdrawn": (
        "{source} no longer has {count:#event} that the workspace had for the same cases and "
        "period. They are taken as corrected, and removed."
    ),
    "gap-between-exports": (
        "{source} begins {days:days} after the last export ended, a longer pause than usual. "
        "Events in between may be missing; an export that reaches further back adds them."
    ),
    "beginning-in-no-export": (
        "No export has the beginning of {count:#case}: they start with steps such as "
        "{first:quoted}, so their ages are too low. An export that reaches further back adds it."
    ),
    "only-open-cases": (
        "No case in {source} has ended, and it lacks {count:#case} that had been open. Those stay "
        "open here. If the export is filtered to open cases, export the closed ones too."
    ),
    "columns-added": (
        "The new columns of {source} are stored for the next training: {names:quoted}. "
        "`procinv prepare --ignore ATTR` removes one, as for personal data."
    ),
    "columns-lacking": "{source} lacks {names:quoted}, so its new cases have no such value.",
    # Auditing
    "compared-with-earlier": "The values were compared with those in {name}.",
    "open-question": "{reason} Was it there from the start? If so:",
    "likely-environment": (
        "{name:quoted} looks like an environment. To compare effects between its values:"
    ),
    # Forecasting
    "short-log": (
        "The log that the run learned from spans {span:days}, which is too short to tell how long "
        "these cases take. Times beyond that are extrapolated, and the chance of being late may "
        "be far off. Train on a longer export."
    ),
    "too-few-ended": (
        "Too few cases had ended in the {span:days} that the run learned from: that log is too "
        "short to tell how long cases take. Train on a longer export."
    ),
    "backlog-without-history": (
        "Every case of this file is open, so it does not show how many cases start in a week, nor "
        "how soon those finish. Give an export with the ended cases of the last weeks too."
    ),
    "no-backtest": (
        "The log is too short for a backtest, which needs a past day with open cases, with "
        "{horizon:days} after it, and with enough ended cases before it."
    ),
    "few-running": (
        "Too few to tell: the log shows the answer for {count:#case} that ran on the days tested, "
        "or nearly all had the same one."
    ),
    # The worklist
    "no-skill": (
        "On earlier days, the forecast of {forecast} was {skill} than a plain rule by {rule}."
    ),
    "plain-rule-given": (
        "On earlier days, the forecast of {forecast} was worse than a plain rule by {rule}, so "
        "this list gives that rule's answer."
    ),
    "rule-lacks-attribute": "This file lacks {names:quoted}, which the run needs for {purpose}.",
    "deadline-fits-no-case": (
        "No case has the value in the deadline {rule:quoted}. The values are {values:quoted12}."
    ),
    "deadline-is-leak": "{name:quoted} seems to be written afterwards, so it is no due date.",
    "replay-seen": (
        "This run was prepared from events up to {day}, so it may have learned how these cases "
        "went on. For a fair replay, prepare and train as of the same day."
    ),
    # Advice about a run
    "still-reads": "This run still reads {names:quoted}. Train again before relying on it:",
    "process-changed": (
        "The process changed around {since}. {summary} Learning only from the cases since then "
        "was {points:.1f} points better on validation cases:"
    ),
    "kept-on-purpose": "This run was given {names:quoted} in spite of the verdict. Monitor it.",
    "would-have-helped": (
        "In spite of the change, {names:quoted} would still have helped on the latest cases. To "
        "take the risk:"
    ),
    "suppressed-steady": (
        "The mask also suppressed {names:quoted}, which held steady. To let the audit set the "
        "masks:"
    ),
    "ask-about": (
        "Ask someone who knows the system about {names:quoted}. If one is known from the start, "
        "declare that and train again:"
    ),
    "ask-about-unread": (
        "Ask someone who knows the system about {names:quoted}. Until then the model does without "
        "{name:quoted}, which may cost {points:.1f} points of accuracy. If one is known from the "
        "start, declare that and train again:"
    ),
    "about-leak": "Check that no other model or dashboard uses {names:quoted} for running cases.",
    "about-spurious": (
        "Ask what happened when the effect of {names:quoted} changed. A new rule, system or team "
        "is enough: it need not mean that anything is wrong."
    ),
    "if-known-in-time": "If it is known from the start:",
    "if-filled-in": "If {step:quoted} fills it in:",
    "then-train": "After an answer, train again:",
    # The monitor
    "accuracy-now": "Accuracy is {now:.1%} ({low:.1%} to {high:.1%}), against {then:.1%} before.",
    "error-now": "{error} is {now} in {cases:#case}, against {then} before.",
    "error-capped": (
        "{error} is {now} in {cases:#case}, against {then} before, counting up to {horizon:days}."
    ),
    "forecast-biased": "It said {said} on average in {cases:#case}, and the truth was {came}.",
    "pace-now": (
        "Of {cases:#case} that were running on some past days, it expected {said:.0%} to be done "
        "within {horizon:days}, and {done:.0%} were."
    ),
    "too-few-answers": "Too few of these cases are old enough to show the answer.",
    "no-error-level": "The run holds no figure to compare with. Train again, on more cases.",
    "rates": f"With {_RATES}",
    "rates-after": f"After {{after:quoted}}, with {_RATES}",
    "effects-unmeasured": (
        "This run was trained without a report, so an effect counts as changed only if it has "
        "halved or doubled."
    ),
    "seen-cases": (
        "Too few cases began after the period that the run was trained on, so the {count:,} from "
        "that period are judged too. Those that it learned from flatter it."
    ),
    "seen-cases-left-out": (
        "Only the {later:#case} that began after the period that the run was trained on are "
        "judged, since earlier ones would hide a change."
    ),
}
