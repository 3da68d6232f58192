"""One made-up service desk, written out as many systems export its history."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd

ENGLISH = {"state": "Status", "priority": "Priority", "team": "Team"}
ISO = "%Y-%m-%d %H:%M:%S"


def desk(cases=40, states=("New", "Working", "Waiting", "Closed"), seed=0):
    """Each save, with the fields as they then stood. The export is taken as the last case opens."""
    rng, rows = np.random.default_rng(seed), []
    for case in range(cases):
        time = pd.Timestamp("2024-03-01 08:00") + pd.Timedelta(minutes=1_013 * case)
        now = {"state": states[0], "priority": rng.choice(["Low", "Medium"]), "team": "Front"}
        saves = [{}, {"state": states[1]}]
        saves += [{"priority": "High"}] * (rng.random() < 0.4)
        saves += [{"state": states[2], "team": "Back"}, {"state": states[1]}] * (rng.random() < 0.5)
        for save in [*saves, {"state": states[3]}]:
            now |= save
            rows.append(
                {"case": f"T-{100 + case}", "time": time, **now, "by": f"u{rng.integers(5)}"}
            )
            time += pd.Timedelta(minutes=int(rng.integers(300, 2_500)))
    saves = pd.DataFrame(rows)
    return saves[saves["time"] <= saves.groupby("case")["time"].min().max()].reset_index(drop=True)


def events_of(saves):
    return saves[saves["state"] != saves.groupby("case")["state"].shift()].reset_index(drop=True)


def changes_of(saves, names=ENGLISH, opening=False):
    """With `opening`, a case's first values have rows too."""
    parts = []
    for field, name in names.items():
        old = saves.groupby("case")[field].shift()
        part = saves[["case", "time", "by"]].assign(field=name, old=old, new=saves[field])
        parts.append(part[(old != saves[field]) & (old.notna() | opening)])
    return pd.concat(parts).sort_values(["case", "time"], kind="stable").reset_index(drop=True)


def today_of(saves):
    cases = saves.groupby("case")
    return cases[list(ENGLISH)].last().assign(opened=cases["time"].first()).reset_index()


def states_of(saves):
    events = events_of(saves)
    return events.assign(left=events.groupby("case")["time"].shift(-1))


def headed(frame, headings):
    """The columns that `ours=Theirs,…` lists."""
    names = dict(pair.split("=") for pair in headings.split(","))
    return frame[list(names)].rename(columns=names)


def as_serials(frame):
    times = frame.select_dtypes("datetime")
    days = (times - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)
    return frame.assign(**days.round(9))


def jira(saves):
    changes, issues = changes_of(saves, {"state": "status", "priority": "priority"}), []
    for case in today_of(saves).itertuples():
        histories = [
            {
                "id": str(10_000 + rows.index[0]),
                "author": {"displayName": rows["by"].iloc[0]},
                "created": f"{time:%Y-%m-%dT%H:%M:%S}.000+0000",
                "items": [
                    {"field": row.field, "fieldtype": "jira", "fieldId": row.field}
                    | {"from": str(ord(row.old[1])), "fromString": row.old}
                    | {"to": str(ord(row.new[1])), "toString": row.new}
                    for row in rows.itertuples()
                ],
            }
            for time, rows in changes[changes["case"] == case.case].groupby("time")
        ]
        fields = {
            "created": f"{case.opened:%Y-%m-%dT%H:%M:%S}.000+0000",
            "status": {"id": str(ord(case.state[1])), "name": case.state},
            "priority": {"id": str(ord(case.priority[1])), "name": case.priority},
            "components": [{"name": "Core"}],
        }
        changelog = {"startAt": 0, "total": len(histories), "histories": histories[::-1]}
        issue = {"expand": "changelog", "id": str(case.Index), "key": case.case}
        issues.append(issue | {"changelog": changelog, "fields": fields})
    return {"startAt": 0, "total": len(issues), "issues": issues}


def salesforce(saves, nested):
    rows = changes_of(saves).assign(time=lambda rows: rows["time"].dt.strftime("%FT%T.000+0000"))
    rows = headed(rows, "case=CaseId,time=CreatedDate,field=Field,old=OldValue,new=NewValue")
    if not nested:
        records = [{"attributes": {"type": "CaseHistory"}} | row for row in rows.to_dict("records")]
        return {"totalSize": len(records), "done": True, "records": records}
    records = []
    for case in today_of(saves).itertuples():
        own = rows[rows["CaseId"] == case.case].drop(columns="CaseId").to_dict("records")
        records.append(
            {"CaseNumber": case.case, "CreatedDate": f"{case.opened:%FT%T}.000+0000"}
            | {"Status": case.state, "Priority": case.priority}
            | {"Histories": {"totalSize": len(own), "done": True, "records": own} if own else None}
        )
    return {"totalSize": len(records), "done": True, "records": records}


def zendesk(saves):
    changes = changes_of(saves, {"state": "status", "priority": "priority"}, opening=True)
    audits = [
        {"id": 900 + int(rows.index[0]), "ticket_id": case, "created_at": f"{time:%FT%T}Z"}
        | {"author_id": rows["by"].iloc[0], "via": {"channel": "web"}}
        | {
            "events": [{"id": 1, "type": "Comment", "body": "Hello", "public": True}]
            + [
                {"id": 5_000 + row.Index, "field_name": row.field, "value": row.new}
                | ({"type": "Create"} if pd.isna(row.old) else {"previous_value": row.old})
                for row in rows.itertuples()
            ]
        }
        for (case, time), rows in changes.groupby(["case", "time"])
    ]
    return {"audits": audits, "next_page": None, "count": len(audits)}


def saved(path, content, **csv):
    """The file's name, as an option takes it."""
    if path.suffix == ".csv":
        content.to_csv(path, index=False, **{"date_format": ISO} | csv)
    elif path.suffix == ".json":
        path.write_text(json.dumps(content), encoding="utf-8")
    elif path.suffix == ".xlsx":
        content.to_excel(path, index=False)
    elif path.suffix == ".parquet":
        content.to_parquet(path)
    else:
        with closing(sqlite3.connect(path)) as database:
            for name, frame in content.items():
                frame.to_sql(name, database, index=False)
    return str(path)
