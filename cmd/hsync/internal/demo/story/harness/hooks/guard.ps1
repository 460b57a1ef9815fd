# Stops writes to .env files.
[string]$request = [Console]::In.ReadToEnd()
if ($request -match '"file_path": ?"[^"]*[/\\]\.env"') {
    [Console]::Error.WriteLine('Blocked: .env is protected.')
    exit 2
}
