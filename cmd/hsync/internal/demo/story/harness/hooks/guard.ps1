# Stops writes to .env files.
[string]$request = [IO.StreamReader]::new([Console]::OpenStandardInput(), [Text.Encoding]::UTF8).ReadToEnd()
if ($request -match '"file_path": ?"[^"]*[/\\]\.env"') {
    [Console]::Error.WriteLine('Blocked: .env is protected.')
    exit 2
}
