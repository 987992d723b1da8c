fn main() -> std::process::ExitCode {
    trueplan::main()
}
