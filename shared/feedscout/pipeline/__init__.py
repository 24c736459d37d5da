"""The stages of a check, written against the protocols in `ports`.

`sync` turns a saved watch into state and schedules. `fetch` requests what is due. `process` checks pages and `spider`
checks files. Both end in `commit`, which runs `publish`.
"""
