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
    /// `onChange` sees the request while it waits. Cancelling the task ends the wait within a second.
    public func guarded<T>(
        _ action: String,
        args: Json,
        options: CallOptions = CallOptions(),
        onChange: (RequestView) async -> Void = { _ in },
        tool: (Json) async throws -> T
    ) async throws -> T {
        let run = try prepare(action: action, args: args, options: options)
        do {
            var isGranted = false
            while !isGranted {
                try Task.checkCancellation()
                isGranted = try await run.step()
                if let request = try run.news() { await onChange(request) }
            }
            try Task.checkCancellation()
        } catch {
            await run.abandon()
            throw error
        }

        let hashed = try run.start()
        // If the report fails, the run counts as unknown, and the caller still gets its result.
        do {
            let result = try await Current.$run.withValue(run.running()) { try await tool(hashed) }
            try? await run.finish(threw: false, isSpent: nil)
            return result
        } catch var error as NotExecuted {
            try? await run.finish(threw: true, isSpent: error.isSpent)
            error.isSpent = true
            throw error
        } catch {
            try? await run.finish(threw: true, isSpent: nil)
            if let cause = error as? EpError { throw NestedRefusal(cause: cause) }
            throw error
        }
    }
}
