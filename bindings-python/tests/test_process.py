"""Whole programs that do what crashes or hangs native extensions. Each must end cleanly."""

import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import workbench as wb
from workbench.testing import ScriptedModel

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")

PRELUDE = '''
import asyncio, os, sys, threading, time
import workbench as wb
from workbench.testing import call

class Model(wb.ModelProvider):
    """Calls the tool that the request names, and answers with its result."""
    info = wb.ModelInfo("model")
    async def generate(self, request, ctx):
        last = request.messages[-1].parts[0]
        return last.result.text if isinstance(last, wb.ToolResultPart) else call(last.text)

entered = threading.Event()
def plain(): return "ok"
async def awaited(): return "ok"
def plain_hang():
    print("entered", flush=True); entered.set(); time.sleep(1000)
async def awaited_hang():
    print("entered", flush=True); entered.set(); await asyncio.sleep(1000)
TOOLS = [plain, awaited, plain_hang, awaited_hang]
'''


def start(program: str) -> subprocess.Popen[str]:
    # Python warns of any fork in a process with threads.
    flags = ["-X", "faulthandler", "-W", "ignore:This process:DeprecationWarning"]
    return subprocess.Popen(
        [sys.executable, *flags, "-c", PRELUDE + textwrap.dedent(program)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process: subprocess.Popen[str]) -> list[str]:
    with process:
        try:
            output, problems = process.communicate(timeout=100)
        finally:
            process.kill()
    assert (process.returncode, problems) == (0, "")
    return output.split()


@pytest.mark.parametrize("tool", ["plain_hang", "awaited_hang"])
def test_exit_in_mid_run_stores_a_cancelled_run(tool: str, tmp_path: Path) -> None:
    program = f"""
        run = wb.Workbench(Model(), tools=TOOLS, home=".").conversation("c").stream("{tool}")
        entered.wait()
    """
    assert finish(start(program)) == ["entered"]
    assert wb.Workbench(ScriptedModel(), home=tmp_path).outcome("c").status == "cancelled"


def test_exit_while_daemon_threads_are_busy_in_the_library() -> None:
    program = """
        workbench, busy = wb.Workbench(Model(), tools=TOOLS), threading.Semaphore(0)
        def work():
            while True:
                workbench.run("plain")
                busy.release()
        for _ in range(8):
            threading.Thread(target=work, daemon=True).start()
        for _ in range(16):
            busy.acquire()
    """
    assert finish(start(program)) == []


@posix
def test_a_forked_child_makes_its_own_workbench_and_leaves_the_parents_alone() -> None:
    program = """
        inherited = wb.Workbench(Model(), tools=TOOLS, home="parent")
        inherited.run("plain")
        run = inherited.stream("awaited_hang")
        entered.wait()
        if (child := os.fork()) == 0:
            for use in (lambda: inherited.run("plain"), run.wait, inherited.models):
                try:
                    use()
                except wb.errors.ConfigError as error:
                    print("fork" in str(error))
            del inherited, run
            print(wb.Workbench(Model(), tools=TOOLS).run("plain").text)
            sys.exit()
        print(os.waitpid(child, 0)[1], inherited.run("plain").text)
        run.cancel()
        print(run.wait().status)
    """
    assert finish(start(program)) == "entered True True True ok 0 ok cancelled".split()


@posix
@pytest.mark.parametrize("tool", ["plain_hang", "awaited_hang"])
@pytest.mark.parametrize("api", ["Workbench", "AsyncWorkbench"])
def test_ctrl_c_cancels_the_run_and_the_workbench_goes_on(api: str, tool: str) -> None:
    process = start(f"""
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        workbench = wb.{api}(Model(), tools=TOOLS)
        wait = asyncio.run if "{api}" == "AsyncWorkbench" else lambda done: done
        try:
            wait(workbench.conversation("c").run("{tool}"))
        except KeyboardInterrupt:
            print(wait(workbench.outcome("c")).status, wait(workbench.run("plain")).text)
    """)
    assert process.stdout.readline() == "entered\n"
    process.send_signal(signal.SIGINT)
    assert finish(process) == ["cancelled", "ok"]


@posix
def test_repeated_asyncio_run_leaks_no_descriptors() -> None:
    program = """
        workbench, counts = wb.AsyncWorkbench(Model(), tools=TOOLS), []
        for _ in range(60):
            assert asyncio.run(workbench.run("awaited")).text == "ok"
            counts.append(len(os.listdir("/dev/fd")))
        print(counts[-1] - counts[0] < 30)
    """
    assert finish(start(program)) == ["True"]


def test_a_run_that_outlives_its_event_loop_still_ends() -> None:
    program = """
        workbench = wb.AsyncWorkbench(Model(), tools=TOOLS)
        async def abandon():
            run = workbench.stream("awaited_hang")
            await asyncio.to_thread(entered.wait)
            return run
        print(asyncio.run(asyncio.run(abandon()).wait()).status)
    """
    assert finish(start(program)) == ["entered", "completed"]


def test_a_call_that_its_event_loop_never_saw_goes_to_another():
    program = """
        workbench = wb.AsyncWorkbench(Model(), tools=TOOLS)
        async def start(): return workbench.stream("plain")
        def stop_at_once(loop): loop.stop(); time.sleep(0.3)
        loop = asyncio.new_event_loop()
        task = loop.create_task(start())
        loop.call_soon(stop_at_once, loop)
        loop.run_forever()
        loop.close()
        print(asyncio.run(task.result().wait()).status)
    """
    assert finish(start(program)) == ["completed"]


def test_many_threads_share_a_workbench() -> None:
    program = """
        from concurrent.futures import ThreadPoolExecutor
        blocking = wb.Workbench(Model(), tools=TOOLS)
        other = wb.AsyncWorkbench(Model(), tools=TOOLS)
        def work(n):
            tool = ["plain", "awaited"][n % 2]
            return (blocking.run(tool) if n % 3 else asyncio.run(other.run(tool))).text
        with ThreadPoolExecutor(32) as pool:
            print(list(pool.map(work, range(128))).count("ok"))
    """
    assert finish(start(program)) == ["128"]


def test_tools_may_call_back_into_the_library_in_any_style() -> None:
    program = """
        def one(): return blocking.run("two").text
        async def two(): return blocking.run("three").text
        async def three(): return (await other.run("four")).text
        def four(): return asyncio.run(other.run("five")).text
        async def five(): return blocking.run("awaited").text
        tools = [*TOOLS, one, two, three, four, five]
        blocking = wb.Workbench(Model(), tools=tools)
        other = wb.AsyncWorkbench(Model(), tools=tools)
        async def in_a_notebook():
            print(blocking.run("one").text, (await other.run("two")).text)
        asyncio.run(in_a_notebook())
    """
    assert finish(start(program)) == ["ok", "ok"]


def test_a_record_is_a_dataclass_before_its_first_instance() -> None:
    program = """
        import dataclasses, inspect
        print(dataclasses.fields(wb.Page)[0].name, *inspect.signature(wb.LogInfo).parameters)
    """
    assert finish(start(program)) == ["offset", "log", "summary"]


def test_importing_loads_nothing_heavy() -> None:
    program = "import sys, workbench; print({'asyncio', 'logging', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
