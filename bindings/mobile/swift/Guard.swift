/// A tool throws this when it is certain that it had no effect, so a retry needs no signature.
public struct NotExecuted: Error {
    /// Whether it has ended a run. It counts for that one only, and not for an outer guard too.
    fileprivate var isSpent = false

    public init() {}
}

/// The tool started, and may have had an effect, but then threw an `EpError`: the `cause`.
public struct NestedRefusal: Error {
    public let cause: EpError
}

private enum Current {
    @TaskLocal static var run: Running?
}

/// The run of the guarded tool that calls this. `nil` outside one.
public func current() -> Running? { Current.run }

extension Client {
    /// Runs `tool` only if the gate lets `action` run with the JSON `args`, and records how it went.
    /// `onChange` sees the request while it waits. Cancelling the task ends the wait.
    public func guarded<T>(
        _ action: String,
        args: String,
        options: CallOptions = CallOptions(),
        onChange: (String) -> Void = { _ in },
        tool: (String) throws -> T
    ) throws -> T {
        let run = try prepare(action: action, args: args, options: options)
        var isGranted = false
        while !isGranted {
            try Task.checkCancellation()
            isGranted = try run.step()
            if let request = try run.news() { onChange(request) }
        }

        try Task.checkCancellation()
        let hashed = try run.start()
        // If the report fails, the run counts as unknown, and the caller still gets its result.
        do {
            let result = try Current.$run.withValue(run.running()) { try tool(hashed) }
            try? run.report(outcome: outcomeOf(threw: false, isSpent: nil))
            return result
        } catch var error as NotExecuted {
            try? run.report(outcome: outcomeOf(threw: true, isSpent: error.isSpent))
            error.isSpent = true
            throw error
        } catch {
            try? run.report(outcome: outcomeOf(threw: true, isSpent: nil))
            if let cause = error as? EpError { throw NestedRefusal(cause: cause) }
            throw error
        }
    }
}
