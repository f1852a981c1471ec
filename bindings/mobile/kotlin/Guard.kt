package ep.sdk

/** A tool throws this when it is certain that it had no effect, so a retry needs nobody. */
class NotExecuted(message: String? = null, cause: Throwable? = null) : Exception(message, cause)

/**
 * Runs [tool] only if the gate lets [action] run with the JSON [args], and records how it went.
 * [onChange] sees the request while it waits. Interrupting the thread gives the wait up.
 */
fun <T> Client.guard(
    action: String,
    args: String,
    options: CallOptions = CallOptions(),
    onChange: (request: String) -> Unit = {},
    tool: (args: String) -> T,
): T = bind(action, args, options).use { run ->
    do {
        if (Thread.interrupted()) throw InterruptedException()
        val isGranted = run.step()
        run.news()?.let(onChange)
    } while (!isGranted)

    val result = run.start().runCatching(tool)
    val outcome = when (result.exceptionOrNull()) {
        null -> Outcome.SUCCEEDED
        is NotExecuted -> Outcome.NOT_EXECUTED
        else -> Outcome.UNKNOWN
    }
    // If the report fails, the run counts as unknown, and the caller still gets its result.
    runCatching { run.report(outcome) }
    result.getOrThrow()
}

private fun Client.bind(action: String, args: String, options: CallOptions): Run = try {
    prepare(action, args, options)
} catch (_: CharacterCodingException) {
    throw EpException.InvalidInput("invalid_input", "the action, its arguments or an option holds a lone surrogate")
}
