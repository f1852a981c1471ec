package ep.sdk

import java.util.concurrent.atomic.AtomicBoolean
import java.util.concurrent.atomic.AtomicReference
import kotlinx.coroutines.NonCancellable
import kotlinx.coroutines.asContextElement
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.ensureActive
import kotlinx.coroutines.withContext

/** A tool throws this when it is certain that it had no effect, so a retry needs no signature. */
class NotExecuted(message: String? = null, cause: Throwable? = null) : Exception(message, cause) {
    /** Whether it has ended a run. It counts for that one only, and not for an outer guard too. */
    internal val isSpent = AtomicBoolean()
}

/** The tool started, and may have had an effect, but then threw an [EpException]: the [cause]. */
class NestedRefusal(override val cause: EpException) :
    Exception("the tool started, and may have had an effect. A call that it made failed", cause)

private val running = ThreadLocal<AtomicReference<Running?>?>()

/** The run of the guarded tool that calls this, in the tool's coroutine or a child of it. `null` outside one. */
fun current(): Running? = running.get()?.get()

/**
 * Runs [tool] only if the gate lets [action] run with the JSON [args], and records how it went.
 * [onChange] sees the request while it waits.
 *
 * Cancellation ends the wait, and leaves the request open. If the request was just consumed, the run is
 * reported as not executed. If it ends the tool, the outcome is unknown.
 */
suspend fun <T> Client.guard(
    action: String,
    args: Json,
    options: CallOptions = CallOptions(),
    onChange: suspend (request: RequestView) -> Unit = {},
    tool: suspend (args: Json) -> T,
): T = bind(action, args, options).use { run ->
    // Entering a context can be cancelled, so the run starts inside it and fills this in.
    val current = AtomicReference<Running?>()
    val result = try {
        do {
            currentCoroutineContext().ensureActive()
            val isGranted = run.step()
            run.news()?.let { onChange(it) }
        } while (!isGranted)

        withContext(running.asContextElement(current)) {
            ensureActive()
            val hashed = run.start()
            current.set(run.running())
            runCatching { tool(hashed) }.also { run.end(it.exceptionOrNull()) }
        }
    } catch (error: Throwable) {
        withContext(NonCancellable) { run.abandon() }
        throw error
    }
    result.getOrElse { throw if (it is EpException) NestedRefusal(it) else it }
}

/** If the report fails, the run counts as unknown, and the caller still gets its result. */
private suspend fun Run.end(failure: Throwable?) = withContext(NonCancellable) {
    runCatching { finish(failure != null, (failure as? NotExecuted)?.isSpent?.getAndSet(true)) }
}

private fun Client.bind(action: String, args: Json, options: CallOptions): Run = try {
    prepare(action, args, options)
} catch (_: CharacterCodingException) {
    throw EpException.InvalidInput("invalid_input", "the action, its arguments or an option holds a lone surrogate")
}
