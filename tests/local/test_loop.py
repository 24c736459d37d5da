"""The timer loop."""

from feedscout.local.loop import fire


def test_one_check_stands_for_all_triggers_missed_while_the_machine_was_off(local):
    local.site.page("<p>Text")
    local.save()
    local.wait(days=3)
    fire(local.machine, local.machine.timers.due(local.now))
    assert (len(local.site.requests), local.machine.timers.due(local.now), local.schedules()) == (1, [], ["trigger"])
