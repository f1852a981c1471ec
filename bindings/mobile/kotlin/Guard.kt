package ep.sdk

import java.util.concurrent.atomic.AtomicBoolean

/** A tool throws this when it is certain that it had no effect, so a retry needs no signature. */
class NotExecuted(message: String? = null, cause: Throwable? = null) : Exception(message, cause) {
    /** Whether it has ended a run. It counts for that one only, and not for an outer guard too. */
    internal val isSpent = AtomicBoolean()
}

/** The tool started, and may have had an effect, but then threw an [EpException]: the [cause]. */
class NestedRefusal(override val cause: EpException) :
    Exception("the tool started, and may have had an effect. A call that it made failed", cause)

private val running = ThreadLocal<Running?>()

/** The run of the guarded tool that calls this, on the tool's own thread. `null` outside one. */
fun current(): Running? = running.get()

/**
 * Runs [tool] only if the gate lets [action] run with the JSON [args], and records how it went.
 * [onChange] sees the request while it waits. Interrupting the thread ends the wait.
 */
fun <T> Client.guard(
    action: String,
    args: String,
    options: CallOptions = CallOptions(),
    onChange: (request: String) -> Unit = {},
    tool: (args: String) -> T,
): T = bind(action, args, options).use { run ->
    var isGranted = false
    while (true) {
        if (Thread.interrupted()) throw InterruptedException()
        if (isGranted) break
        isGranted = run.step()
        run.news()?.let(onChange)
    }

    val hashed = run.start()
    val outer = running.get()
    running.set(run.running())
    val result = hashed.runCatching(tool)
    running.set(outer)
    val failure = result.exceptionOrNull()
    val outcome = outcomeOf(failure != null, (failure as? NotExecuted)?.isSpent?.getAndSet(true))
    // If the report fails, the run counts as unknown, and the caller still gets its result.
    runCatching { run.report(outcome) }
    if (failure is EpException) throw NestedRefusal(failure)
    result.getOrThrow()
}

private fun Client.bind(action: String, args: String, options: CallOptions): Run = try {
    prepare(action, args, options)
} catch (_: CharacterCodingException) {
    throw EpException.InvalidInput("invalid_input", "the action, its arguments or an option holds a lone surrogate")
}
