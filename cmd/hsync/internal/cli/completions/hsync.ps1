# Completion for hsync in PowerShell. Load it with: hsync completion powershell | Out-String | Invoke-Expression
Register-ArgumentCompleter -Native -CommandName hsync, hsync.exe -ScriptBlock {
    param($replaced, $command, $cursor)
    $words = @()
    $word = ''
    foreach ($element in $command.CommandElements) {
        $extent = $element.Extent
        if ($extent.EndOffset -lt $cursor) {
            $words += if ($element.Value -is [string]) { $element.Value } else { $extent.Text }
        } elseif ($extent.StartOffset -lt $cursor) {
            $word = $extent.Text.Substring(0, $cursor - $extent.StartOffset)
        }
    }
    $before = @($words | Select-Object -Skip 1)
    # With no result, PowerShell offers files.
    & $words[0] __complete @before "_$word" 2>$null | Where-Object { $_ -ne ':files' } | ForEach-Object {
        $choice, $about = $_ -split "`t", 2
        if (-not $about) { $about = $choice }
        # A comma makes a list, of which only the last item gets replaced.
        $text = $choice.Substring($word.LastIndexOf(',') + 1)
        [System.Management.Automation.CompletionResult]::new($text, $text, 'ParameterValue', $about)
    }
}
