import asyncio

from chatdesk.ui.loop import Latest, Tasks


def test_a_replaced_task_is_cancelled_once_and_may_clean_up():
    seen = []

    async def work(name):
        try:
            await asyncio.Event().wait()
        finally:
            await asyncio.sleep(0)
            await asyncio.sleep(0)
            seen.append(name)

    async def replace_and_cancel():
        latest, tasks = Latest(Tasks(seen.append)), []
        for name in ("first", "second"):
            latest.start(work(name))
            tasks.append(latest.task)
            await asyncio.sleep(0)
        for _ in range(2):
            latest.cancel()
            await asyncio.sleep(0)
        await asyncio.wait(tasks)
        assert [task.cancelling() for task in tasks] == [1, 1]

    asyncio.run(replace_and_cancel())
    assert seen == ["first", "second"]
